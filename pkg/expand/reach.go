package expand

import (
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

// reach notes the files that a template names, itself or through other files and snippets, whether
// or not this run gets to them. Otherwise a parameter could turn a file under an `if` into a manifest.
func (e *expander) reach(path string, set *template.Template) {
	if e.reached[OutputPath(path)] {
		return
	}
	e.reached[OutputPath(path)] = true
	names := []string{set.Name()}
	for i := 0; i < len(names); i++ {
		called := set.Lookup(names[i])
		if called == nil {
			continue
		}
		if file, ok := e.snippets.files[called.Tree]; ok {
			e.includes = append(e.includes, file)
		}
		visitCalls(called.Tree, func(function string, args []parse.Node) {
			if len(args) == 0 {
				return
			}
			switch literal, ok := operand(args[0]).(*parse.StringNode); {
			case !ok:
			case function != "include" && function != "template":
				for _, file := range e.namedBy(function, path, literal.Text) {
					e.reachInto(file, !strings.HasPrefix(function, "raw"))
				}
			case !slices.Contains(names, literal.Text):
				names = append(names, literal.Text)
			}
		})
	}
}

// reachInto ignores errors, which count only if the file is really included.
func (e *expander) reachInto(file string, expands bool) {
	e.includes = append(e.includes, OutputPath(file))
	if !expands {
		return
	}
	set, known := e.named[file]
	if !known {
		if found, data, err := e.folder.read(file); err == nil {
			set, _, _ = e.parse(found, plaintext.Decode(data))
		}
		e.named[file] = set
	}
	if set != nil {
		e.reach(file, set)
	}
}

// namedBy returns the files that a call would read.
func (e *expander) namedBy(function, template, name string) (files []string) {
	relative, err := resolve(template, name)
	switch {
	case err != nil:
	case function == "fileContents", function == "rawFile", function == "configMapEntry":
		files = []string{relative}
	case function == "configMapEntries", function == "rawConfigMapEntries":
		files, _ = e.folder.list(relative)
	}
	return files
}
