package expand

import (
	"errors"
	"regexp"
	"strings"
	"text/template/parse"
)

var (
	executing = regexp.MustCompile(`^template: (.*?:\d+)(:\d+)?: (?:executing "(?:[^"\\]|\\.)*" )?`)
	undefined = regexp.MustCompile(`template ".*" not defined|no template ".*" associated`)
)

// explain leads an error with the innermost file and line, and adds the remedy.
func (e *expander) explain(name string, err error) error {
	inner := err
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if executing.MatchString(cause.Error()) {
			inner = cause
		}
	}
	message := name + ": " + inner.Error()
	if executing.MatchString(inner.Error()) {
		message = executing.ReplaceAllString(inner.Error(), "$1: ")
	}
	if !strings.HasPrefix(message, name+":") {
		message += " (included from " + name + ")"
	}
	switch place := executing.FindStringSubmatch(inner.Error()); {
	case place != nil && strings.Contains(message, "map has no entry for key"):
		if reason := e.reasons[place[1]+place[2]]; reason != "" {
			message += ": " + reason
			break
		}
		message += `; set that parameter, or read an optional one with lookup, as in {{ lookup .Parameters "name" | default "x" }}`
	case strings.HasSuffix(message, "in type *expand.templateData"):
		message = strings.TrimSuffix(message, " in type *expand.templateData") + "; values, parameters and set are all under .Parameters"
	case undefined.MatchString(message):
		message += "; define it once, in a .tpl file" + strings.Join(e.snippets.problems, "")
	}
	return &templateError{message: message, cause: err}
}

type templateError struct {
	message string
	cause   error
}

func (e *templateError) Error() string { return e.message }
func (e *templateError) Unwrap() error { return e.cause }

// findReasons notes the message of each `required MESSAGE .Field`. If the key is absent, the
// template stops before that function is called.
func findReasons(tree *parse.Tree, reasons map[string]string) {
	var search func(node parse.Node)
	search = func(node parse.Node) {
		if pipe, ok := node.(*parse.PipeNode); ok {
			node = asCall(pipe)
		}
		call, ok := node.(*parse.CommandNode)
		if !ok {
			return
		}
		for _, arg := range call.Args {
			search(arg)
		}
		if len(call.Args) != 3 || call.Args[0].String() != "required" {
			return
		}
		field := call.Args[2]
		if piped, ok := field.(*parse.CommandNode); ok {
			field = piped.Args[0]
		}
		if message, ok := call.Args[1].(*parse.StringNode); ok {
			place, _ := tree.ErrorContext(field)
			reasons[place] = message.Text
		}
	}
	visit(tree.Root, func(node parse.Node) {
		if action, ok := node.(*parse.ActionNode); ok {
			search(action.Pipe)
		}
	})
}
