package expand

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/limits"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

// expander runs the templates of one source, one after another.
type expander struct {
	folder   *folder
	data     *templateData
	snippets *snippets
	funcs    template.FuncMap
	warnings []string
	// reasons holds the message of each `required`, by the place of the field that it checks.
	reasons map[string]string
	// named holds the files that reach has parsed, or nil for those that it could not.
	named map[string]*template.Template

	// The state of the template that is running.
	budget   budget
	frames   []frame // the template, then the files and snippets that it is including
	includes []string
	reached  map[string]bool
}

type frame struct {
	path string // the file that relative paths start from
	set  *template.Template
}

func newExpander(folder *folder, data *templateData, snippets *snippets) *expander {
	e := &expander{folder: folder, data: data, snippets: snippets, funcs: template.FuncMap{}, reasons: map[string]string{}, named: map[string]*template.Template{}}
	for name, function := range commonFuncs() {
		e.funcs[name] = e.budget.wrap(name, function)
	}
	maps.Copy(e.funcs, e.includeFuncs())
	e.inspect(slices.Collect(maps.Values(snippets.trees)))
	return e
}

// run replaces a file's data with its output.
func (e *expander) run(ctx context.Context, path string, file *File) error {
	e.budget, e.includes, e.reached = budget{cancelled: ctx.Err}, nil, map[string]bool{}
	out, err := e.execute(path, plaintext.Decode(file.Data))
	if err != nil {
		return e.explain(file.Source, err)
	}
	file.Text, file.Data, file.Lines, file.Includes = file.Data, out.text.Bytes(), out.lines, e.includes
	return nil
}

func (e *expander) execute(path string, text []byte) (*output, error) {
	if start := slices.IndexFunc(e.frames, func(f frame) bool { return f.path == path }); start >= 0 {
		var cycle []string
		for _, f := range e.frames[start:] {
			cycle = append(cycle, e.folder.name(f.path))
		}
		return nil, fmt.Errorf("include cycle: %s -> %s", strings.Join(slices.Compact(cycle), " -> "), cycle[0])
	}

	set, own, err := e.parse(path, text)
	if err != nil {
		return nil, err
	}
	out := &output{budget: &e.budget, textLines: textLines(set.Tree, text)}
	for _, tree := range own {
		countSteps(tree)
	}
	e.inspect(own)
	e.reach(path, set)
	return out, e.enter(frame{path: path, set: set}, func() error { return set.Execute(out, e.data) })
}

// parse returns a file with the snippets added, and the trees that are its own.
func (e *expander) parse(path string, text []byte) (set *template.Template, own []*parse.Tree, err error) {
	if set, err = template.New(e.folder.name(path)).Option("missingkey=error").Funcs(e.funcs).Parse(string(text)); err != nil {
		return nil, nil, err
	}
	for _, defined := range set.Templates() {
		own = append(own, defined.Tree)
	}
	for defined, tree := range e.snippets.trees {
		if set.Lookup(defined) == nil {
			if _, err := set.AddParseTree(defined, tree); err != nil {
				return nil, nil, err
			}
		}
	}
	return set, own, nil
}

func (e *expander) inspect(trees []*parse.Tree) {
	e.warnings = append(e.warnings, bareConditions(trees, e.data.Parameters)...)
	for _, tree := range trees {
		findReasons(tree, e.reasons)
	}
}

func (e *expander) enter(f frame, body func() error) error {
	if len(e.frames) >= limits.Nesting {
		return fmt.Errorf("includes nest %w of %d levels; is there a cycle?", errOverLimit, limits.Nesting)
	}
	e.frames = append(e.frames, f)
	defer func() { e.frames = e.frames[:len(e.frames)-1] }()
	return body()
}
