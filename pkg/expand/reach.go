package expand

import (
	"slices"
	"text/template"
	"text/template/parse"
)

// reach notes the files that a template names, itself or through snippets, whether or not this run
// gets to them. Otherwise a parameter could turn a file under an `if` into a manifest.
func (e *expander) reach(path string, set *template.Template) {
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
				e.includes = append(e.includes, e.namedBy(function, path, literal.Text)...)
			case !slices.Contains(names, literal.Text):
				names = append(names, literal.Text)
			}
		})
	}
}

// namedBy returns the files that a call would read. What is wrong with it shows only if it runs.
func (e *expander) namedBy(function, template, name string) (files []string) {
	relative, _ := resolve(template, name)
	switch function {
	case "fileContents", "rawFile", "configMapEntry":
		files = []string{relative}
	case "configMapEntries", "rawConfigMapEntries":
		if relative != "" {
			files, _ = e.folder.list(relative)
		}
	}
	for i, file := range files {
		files[i] = OutputPath(file)
	}
	return files
}
