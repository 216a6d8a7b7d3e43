package kube

import (
	"fmt"
	"regexp"
	"strings"
)

// TypeMismatch is a value of the wrong type in a merge patch. The server reports that with the whole
// object quoted, and in the words of Go's JSON decoder.
type TypeMismatch struct {
	// Field is a path with dots, which names neither the items of lists nor the keys of maps.
	Field string
	// Got is a JSON type, and Want a Go type.
	Got, Want string
}

var (
	// This matches only at the end of a message, and so never within the quoted object.
	cannotUnmarshal = regexp.MustCompile(`cannot unmarshal (\w+)(?: [-+.\w]+)? into Go struct field ([\w.]+) of type ([\w.*\[\]]+)$`)
	goStructName    = regexp.MustCompile(`(^|\.)[A-Z]\w*`)
)

// TypeMismatchOf reports whether an error is such a refusal.
func TypeMismatchOf(err error) (TypeMismatch, bool) {
	status := statusOf(err)
	if status == nil || IsDenial(err) {
		return TypeMismatch{}, false
	}
	match := cannotUnmarshal.FindStringSubmatch(status.Message)
	if match == nil {
		return TypeMismatch{}, false
	}
	return TypeMismatch{Field: strings.TrimPrefix(goStructName.ReplaceAllString(match[2], ""), "."), Got: match[1], Want: match[3]}, true
}

// NeedsQuotes reports whether YAML has read as a number or a boolean what should be a string.
func (m TypeMismatch) NeedsQuotes() bool {
	return m.Want == "string" && (m.Got == "bool" || m.Got == "number")
}

func (m TypeMismatch) String() string {
	text := fmt.Sprintf("%s: expected %s, got %s", m.Field, m.Want, m.Got)
	if m.NeedsQuotes() {
		text += "; quote it"
	}
	return text
}
