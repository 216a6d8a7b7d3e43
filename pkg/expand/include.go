package expand

import (
	"path"
	"strconv"
	"strings"
	"text/template"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/yamldoc"
)

// reader returns the text of a file, by its path in the source.
type reader func(path string) (string, error)

// includeFuncs are the functions that read other files and snippets.
func (e *expander) includeFuncs() template.FuncMap {
	return template.FuncMap{
		"include": e.include,
		"rawFile": func(name string) (string, error) { return e.with(name, e.raw) },
		"fileContents": func(name string) (string, error) {
			text, err := e.with(name, e.expanded)
			return strings.TrimSpace(text), err
		},
		"configMapEntry": func(name string) (string, error) {
			text, err := e.with(name, e.expanded)
			return configMapEntry(path.Base(name), text), err
		},
		"configMapEntries":    func(dir string) (string, error) { return e.with(dir, e.entries(e.expanded)) },
		"rawConfigMapEntries": func(dir string) (string, error) { return e.with(dir, e.entries(e.raw)) },
	}
}

func (e *expander) include(name string, data any) (string, error) {
	caller, out := e.frames[len(e.frames)-1], &output{budget: &e.budget}
	err := e.enter(caller, func() error { return caller.set.ExecuteTemplate(out, name, data) })
	return out.take(), err
}

func (e *expander) with(name string, read reader) (string, error) {
	relative, err := resolve(e.frames[len(e.frames)-1].path, name)
	if err != nil {
		return "", err
	}
	return read(relative)
}

func (e *expander) read(relative string) (string, []byte, error) {
	found, data, err := e.folder.read(relative)
	e.includes = append(e.includes, OutputPath(found))
	return found, plaintext.Decode(data), err
}

func (e *expander) raw(relative string) (string, error) {
	_, text, err := e.read(relative)
	return string(text), err
}

func (e *expander) expanded(relative string) (string, error) {
	found, text, err := e.read(relative)
	if err != nil {
		return "", err
	}
	out, err := e.execute(found, text)
	if err != nil {
		return "", err
	}
	return out.take(), nil
}

func (e *expander) entries(read reader) reader {
	return func(dir string) (string, error) {
		names, err := e.folder.list(dir)
		if err != nil {
			return "", err
		}
		entries := make([]string, len(names))
		for i, name := range names {
			text, err := read(name)
			if err != nil {
				return "", err
			}
			entries[i] = configMapEntry(path.Base(OutputPath(name)), text)
		}
		return strings.Join(entries, "\n"), nil
	}
}

func configMapEntry(name, text string) string {
	if yamldoc.Plain(name) != name {
		name = strconv.Quote(name)
	}
	var out strings.Builder
	out.WriteString("  " + name + ": |")
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		out.WriteString("\n")
		if line != "" {
			out.WriteString("    " + line)
		}
	}
	return out.String()
}
