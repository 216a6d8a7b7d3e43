package expand

import (
	"slices"
	"text/template/parse"
)

// visit calls see for the statements of a list, at any depth, in the order of the text.
func visit(list *parse.ListNode, see func(parse.Node)) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		see(node)
		if branch := branchOf(node); branch != nil {
			visit(branch.List, see)
			visit(branch.ElseList, see)
		}
	}
}

func branchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	}
	return nil
}

// asCall writes a pipeline as nested calls, each the last argument of the next.
func asCall(pipe *parse.PipeNode) (call *parse.CommandNode) {
	for _, command := range pipe.Cmds {
		args := command.Args
		if call != nil {
			args = append(slices.Clip(args), call)
		}
		call = &parse.CommandNode{Args: args}
	}
	return call
}

// visitCalls calls see for each command of a tree, nested ones too, with pipelines as asCall has them.
func visitCalls(tree *parse.Tree, see func(function string, args []parse.Node)) {
	var search func(node parse.Node)
	search = func(node parse.Node) {
		switch node := node.(type) {
		case *parse.ActionNode:
			search(node.Pipe)
		case *parse.TemplateNode:
			see("template", []parse.Node{&parse.StringNode{Text: node.Name}})
			search(node.Pipe)
		case *parse.ChainNode:
			search(node.Node)
		case *parse.PipeNode:
			if node != nil {
				search(asCall(node))
			}
		case *parse.CommandNode:
			for _, arg := range node.Args {
				search(arg)
			}
			if function, ok := node.Args[0].(*parse.IdentifierNode); ok {
				see(function.Ident, node.Args[1:])
			}
		default:
			if branch := branchOf(node); branch != nil {
				search(branch.Pipe)
			}
		}
	}
	visit(tree.Root, search)
}

// operand returns the value of an argument that was piped in, and any other as it is.
func operand(arg parse.Node) parse.Node {
	if piped, ok := arg.(*parse.CommandNode); ok && len(piped.Args) == 1 {
		return piped.Args[0]
	}
	return arg
}
