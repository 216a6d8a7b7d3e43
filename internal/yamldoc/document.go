// Package yamldoc reads YAML and JSON into the values that kubectl would send, and keeps the line
// of each. Values are nil, bool, int64, float64, string, []any and map[string]any.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/limits"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
)

// Error is a fault at a line. Its message may quote keys, but never values.
type Error struct {
	Line    int
	Message string
	// Related is a second line that the message ends by referring to, or 0.
	Related int
	// OverLimit marks input that may be well formed, but is too large to read.
	OverLimit bool
	// Duplicate marks a repeated key, which other readers would let pass.
	Duplicate bool
}

func (e *Error) Error() string {
	if e.Related > 0 {
		return fmt.Sprintf("line %d: %s line %d", e.Line, e.Message, e.Related)
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Document is one document of a stream.
type Document struct {
	Value any
	node  *yaml.Node
}

// Line returns the line of a nested key, or of the nearest parent that is written out.
func (d Document) Line(keys ...string) int {
	node, line := d.node, d.node.Line
	for _, key := range keys {
		name, value := entry(node, key)
		if name == nil {
			break
		}
		node, line = value, name.Line
	}
	return line
}

// Item returns value as the document that stands at an index of the list under key.
func (d Document) Item(key string, index int, value any) Document {
	if _, list := entry(d.node, key); list != nil && index < len(list.Content) {
		return Document{Value: value, node: list.Content[index]}
	}
	return Document{Value: value, node: d.node}
}

func entry(mapping *yaml.Node, key string) (name, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// Documents yields the documents of a file that are not empty. It stops at a syntax error.
func Documents(data []byte) iter.Seq2[Document, *Error] {
	return documents(data, &builder{})
}

// Value reads a text of one document. Unlike in a manifest, keys stay as they are written, so that
// a parameter may be called "n" or "on".
func Value(data []byte) (any, error) {
	var value any
	for doc, err := range documents(data, &builder{literalKeys: true}) {
		if err != nil {
			return nil, err
		}
		if value != nil {
			return nil, &Error{Line: doc.Line(), Message: "a second document starts here; give only one"}
		}
		value = doc.Value
	}
	return value, nil
}

func documents(data []byte, b *builder) iter.Seq2[Document, *Error] {
	return func(yield func(Document, *Error) bool) {
		for node, err := range nodes(data) {
			var value any
			if err == nil {
				value, err = b.value(node, 0)
			}
			if value == nil && err == nil {
				continue
			}
			if !yield(Document{Value: value, node: node}, err) || err != nil && err.OverLimit {
				return
			}
		}
	}
}

func nodes(data []byte) iter.Seq2[*yaml.Node, *Error] {
	return func(yield func(*yaml.Node, *Error) bool) {
		if len(data) > limits.FileBytes {
			yield(nil, overLimit(1, "the file is larger than the limit of %d MB; split it", limits.FileBytes>>20))
			return
		}
		text := plaintext.Decode(data)
		if node, ok := jsonNode(text); ok {
			yield(node, nil)
			return
		}
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		for {
			var document yaml.Node
			err := decoder.Decode(&document)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(nil, syntaxError(text, err))
				return
			}
			if len(document.Content) > 0 && !yield(document.Content[0], nil) {
				return
			}
		}
	}
}

func syntaxError(text []byte, err error) *Error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Line: 1, Message: "this is not valid YAML"}
	}
	line := max(load.Mark.Line, 1)
	switch {
	case load.Stage == yaml.ReaderStage:
		at := bytes.IndexFunc(text, func(r rune) bool {
			return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
		})
		return &Error{
			Line:    1 + bytes.Count(text[:max(at, 0)], []byte("\n")),
			Message: "a control character, or text that is not UTF-8; save the file as UTF-8",
		}
	case strings.Contains(load.Message, "max depth"):
		return tooDeep(line)
	case strings.Contains(load.Message, "unknown anchor"):
		// The library quotes the name, which may be an unquoted password.
		return &Error{Line: line, Message: "an alias refers to no anchor; quote a value that starts with *"}
	case indentedWithTab(text, line):
		return &Error{Line: line, Message: "a tab is used for indentation; YAML needs spaces"}
	case load.ContextMark.Line > 0 && load.ContextMark.Line != line:
		message := fmt.Sprintf("invalid YAML: %s, %s that starts at", load.Message, load.ContextMsg)
		return &Error{Line: line, Message: message, Related: load.ContextMark.Line}
	}
	return &Error{Line: line, Message: "invalid YAML: " + load.Message}
}

func indentedWithTab(text []byte, number int) bool {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
		}
	}
	return false
}

func overLimit(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...), OverLimit: true}
}

func tooDeep(line int) *Error {
	return overLimit(line, "nesting is deeper than the limit of %d levels", limits.Nesting)
}
