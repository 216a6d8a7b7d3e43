package expand

import (
	"text/template"
	"text/template/parse"
)

// reach notes the files that a template names, itself or through other files and snippets, whether
// or not this run gets to them. Otherwise a parameter could turn a file under an `if` into a manifest.
func (e *expander) reach(path string, set *template.Template) {
	if e.reached[OutputPath(path)] {
		return
	}
	e.reached[OutputPath(path)] = true
	names, seen := []string{set.Name()}, map[string]bool{set.Name(): true}
	for i := 0; i < len(names); i++ {
		called := set.Lookup(names[i])
		if called == nil {
			continue
		}
		if file, ok := e.snippets.files[called.Tree]; ok {
			e.includes[file] = true
		}
		visitCalls(called.Tree, func(function string, args []parse.Node) {
			if len(args) == 0 {
				return
			}
			literal, ok := operand(args[0]).(*parse.StringNode)
			if !ok {
				return
			}
			if reads, ok := fileFuncs[function]; ok {
				e.reachFiles(reads, path, literal.Text)
			} else if (function == "include" || function == "template") && !seen[literal.Text] {
				names, seen[literal.Text] = append(names, literal.Text), true
			}
		})
	}
}

// reachFiles ignores errors, which count only if the call is really made.
func (e *expander) reachFiles(function fileFunc, template, argument string) {
	files, _ := e.filesOf(function, template, argument)
	for _, file := range files {
		e.includes[OutputPath(file)] = true
		if function.expands && e.parseIncluded(file).err == nil {
			e.reach(file, e.parseIncluded(file).set)
		}
	}
}
