package sweep

import (
	"fmt"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// Pass is one stage over the whole grid that a compiler has made, and that is known
// to make sense. It may nest line operators only if LinesAreWhole.
type Pass struct {
	Axis  int
	Spans [3]bool
	Type  device.Type
	// In Nodes a Load refers to one of Operands, and an Apply to one of Operators.
	Nodes     []expr.Node
	Operands  []Operand
	Operators []string
	Outputs   []Output
	// Choices has those of the Apply nodes that need one, in their order, and then those of the reductions.
	Choices Choices
}

// Output is an assignment of a Pass.
type Output struct {
	Variable int
	Mode     Mode
	Value    expr.ID
}

// OutlinePass is Outline for a Pass.
func (s *Scope) OutlinePass(pass Pass, longestLine [3]int) (*Outline, error) {
	if len(pass.Nodes) > 2*MaxTerms || len(pass.Operands)+len(pass.Outputs) > MaxOperands {
		return nil, fmt.Errorf("a pass would need %d terms and %d scalars and fields, and the limits are %d and %d; give the equations fewer shared terms",
			len(pass.Nodes), len(pass.Operands)+len(pass.Outputs), 2*MaxTerms, MaxOperands)
	}
	c := &checked{Scope: s, axis: pass.Axis, box: decomp.Whole(s.mesh.Shape), precision: pass.Type, choices: pass.Choices}
	copies := make([]expr.ID, len(pass.Nodes))
	for id, node := range pass.Nodes {
		for i := range node.Op.Arity() {
			node.Args[i] = copies[node.Args[i]]
		}
		switch node.Op {
		case expr.Apply:
			var err error
			if copies[id], err = c.Apply(pass.Operators[node.Ref], node.Args[0]); err != nil {
				return nil, err
			}
			c.solves++
			continue
		case expr.Load:
			node.Ref = intern(&c.operands, pass.Operands[node.Ref])
		}
		copies[id] = c.graph.Add(node)
	}
	only := stage{spans: pass.Spans}
	for _, line := range pass.Outputs {
		out := output{target: intern(&c.operands, Operand{Variable: line.Variable}), mode: line.Mode, value: copies[line.Value]}
		if _, reduces := line.Mode.reduction(); reduces {
			c.weigh(&out)
		}
		only.outputs = append(only.outputs, out)
	}
	c.stages = []stage{only}
	return c.outline(longestLine), nil
}

// LinesAreWhole reports whether every line of a whole field along an axis lies in one tile of one rank.
func (s *Scope) LinesAreWhole(axis int, longestLine [3]int) bool {
	return (&checked{Scope: s, axis: axis}).linesAreWhole([3]bool{true, true, true}, longestLine)
}
