package expand

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/limits"
)

// bounded wraps a template function so that it cannot exhaust memory without writing a byte: by a
// result that doubles in a loop, or by one call such as `until 1000000000`. It stops the template
// by a panic, which text/template turns into an error at the call's line.
func bounded(name string, function any) any {
	inner := reflect.ValueOf(function)
	call := inner.Call
	if inner.Type().IsVariadic() {
		call = inner.CallSlice
	}
	return reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
		checkSize(predictSize(name, args))
		results := call(args)
		result := results[0]
		if result.Kind() == reflect.Interface {
			result = result.Elem()
		}
		if result.Kind() == reflect.String {
			checkSize(float64(result.Len()), 0)
		} else if result.Kind() == reflect.Slice {
			checkSize(0, float64(result.Len()))
		}
		return results
	}).Interface()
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
