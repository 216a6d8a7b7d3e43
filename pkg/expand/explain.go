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
	case strings.HasSuffix(message, `" not defined`) && strings.Contains(message, `: function "`):
		message += "; there are Sprig's functions and those in the guide to templates, but not all of Helm's"
	case strings.Contains(message, "U+0000"):
		message += "; the file is not text, so list it under exclude"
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
	visitCalls(tree, func(function string, args []parse.Node) {
		if function != "required" || len(args) != 2 {
			return
		}
		if message, ok := args[0].(*parse.StringNode); ok {
			place, _ := tree.ErrorContext(operand(args[1]))
			reasons[place] = message.Text
		}
	})
}
