package expand

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/limits"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tree"
)

var errOverLimit = errors.New("past the limit")

// budget is what one template has spent, with all that it includes.
type budget struct {
	steps int
	// held is the bytes of output, over all open includes.
	held int
	// work is the bytes that functions have returned.
	work      float64
	cancelled func() error
}

// itemBytes is what an item of a list or a map counts for.
const itemBytes = 16

// nesting matches the functions that put values inside others, and so can make a cycle, or a
// value that is small in memory but vast when printed.
var nesting = regexp.MustCompile(`(?i)^(must)?(list|tuple|append|push|prepend|concat|dict|set|merge|mergeOverwrite)$`)

// wrap keeps a template function from exhausting memory or time without writing a byte, as
// `until 1000000000` or a result that doubles in a loop would. It stops the template by a panic,
// which text/template turns into an error at the call's line. It also makes whole results int.
func (b *budget) wrap(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	outs := slices.Collect(inner.Type().Outs())
	decodes := outs[0].Kind() == reflect.Float64 || strings.HasSuffix(name, "romJson") || name == "fromYaml"
	if decodes {
		outs[0] = reflect.TypeFor[any]()
	}
	nests := nesting.MatchString(name)
	signature := reflect.FuncOf(slices.Collect(inner.Type().Ins()), outs, inner.Type().IsVariadic())
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		checkSize(predictSize(name, args))
		results := call(args)
		result := results[0]
		if result.Kind() == reflect.Interface {
			result = result.Elem()
		}
		switch {
		case decodes && result.IsValid():
			results[0] = reflect.ValueOf(tree.MapScalars(result.Interface(), wholeAsInt))
		case nests && result.IsValid():
			b.spend(0, countItems(result.Interface(), 0, 0))
		case result.Kind() == reflect.String:
			b.spend(result.Len(), 0)
		case result.Kind() == reflect.Slice:
			b.spend(0, result.Len())
		}
		return results
	}).Interface()
}

func (b *budget) spend(bytes, items int) {
	checkSize(float64(bytes), float64(items))
	if b.work += float64(bytes + items*itemBytes); b.work > limits.TemplateWork {
		panic(fmt.Errorf("the template's work is %w of %d GB", errOverLimit, limits.TemplateWork>>30))
	}
}

// countItems adds the items in a value to count. It stops once that is past the limit.
func countItems(value any, count, depth int) int {
	if depth > limits.Nesting {
		panic(fmt.Errorf("the result nests %w of %d levels; does it contain itself?", errOverLimit, limits.Nesting))
	}
	add := func(child any) {
		if count <= limits.ListItems {
			count = countItems(child, count+1, depth+1)
		}
	}
	switch value := value.(type) {
	case []any:
		for _, child := range value {
			add(child)
		}
	case map[string]any:
		for _, child := range value {
			add(child)
		}
	}
	return count
}

func checkSize(bytes, items float64) {
	if bytes > limits.FileBytes {
		panic(fmt.Errorf("the result is %w of %d MB", errOverLimit, limits.FileBytes>>20))
	}
	if items > limits.ListItems {
		panic(fmt.Errorf("the result is %w of %d items", errOverLimit, limits.ListItems))
	}
}

// predictSize knows the functions whose result can be far larger than their arguments.
func predictSize(name string, args []reflect.Value) (bytes, items float64) {
	number := func(value reflect.Value) float64 { return float64(value.Int()) }
	switch name {
	case "repeat":
		return number(args[0]) * float64(args[1].Len()), 0
	case "indent", "nindent":
		return number(args[0]) * float64(1+strings.Count(args[1].String(), "\n")), 0
	case "replace":
		return float64(strings.Count(args[2].String(), args[0].String())) * float64(args[1].Len()), 0
	case "join":
		if list := args[1].Elem(); list.Kind() == reflect.Slice {
			return float64(args[0].Len()) * float64(list.Len()), 0
		}
	case "until":
		return 0, math.Abs(number(args[0]))
	case "untilStep":
		return 0, math.Abs(number(args[1])-number(args[0])) / max(math.Abs(number(args[2])), 1)
	case "seq":
		bounds, first, step := args[0], 1.0, 1.0
		if bounds.Len() > 1 {
			first = number(bounds.Index(0))
		}
		if bounds.Len() > 2 {
			step = max(math.Abs(number(bounds.Index(1))), 1)
		}
		if bounds.Len() > 0 {
			return 0, math.Abs(number(bounds.Index(bounds.Len()-1))-first) / step
		}
	}
	return 0, 0
}
