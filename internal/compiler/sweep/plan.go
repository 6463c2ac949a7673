package sweep

import (
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// Step is one pass as one rank does it: sum the edges, exchange them, add what
// arrives into the ports, run the pass, and combine the reductions over ranks.
type Step struct {
	// Pass is nil if the rank has none of the points. Its Arrays are left for the
	// caller to place: one for each of Operands.
	Pass     *device.Pass
	Operands []Operand
	Results  []Result
	Exchange Exchange
	// Rest, if not nil, does the other half of the pass's lines, on all ranks.
	Rest *Step
	// Summary is the same on all ranks.
	Summary Summary
}

// Result is a reduction over all ranks, and the scalar that receives it.
type Result struct {
	device.Reduction
	Variable int
	Divisor  float64 // the total weight of a mean, and otherwise 1
}

// Outline checks a sweep and plans it for all ranks. longestLine comes from the
// device, and is the same on all of them.
func (s *Scope) Outline(spec Spec, longestLine [3]int) (*Outline, error) {
	c, err := s.check(spec)
	if err != nil {
		return nil, err
	}
	return c.outline(longestLine), nil
}

// Outline is what all ranks have in common of some steps. It is safe for concurrent use.
type Outline struct{ passes []*outlinedPass }

// outlinedPass is a Step on no block yet.
type outlinedPass struct {
	common Step
	blocks []decomp.Box
	wiring *wiring       // nil if the pass needs no ports
	rest   *outlinedPass // may be nil
}

// Steps returns those of a rank. Each has a Pass of its own, but shares the lists in it with other ranks.
func (o *Outline) Steps(rank int) []Step {
	steps := make([]Step, len(o.passes))
	for i, pass := range o.passes {
		steps[i] = pass.step(rank)
	}
	return steps
}

func (o *outlinedPass) step(rank int) Step {
	step, block := o.common, o.blocks[rank]
	if o.rest != nil {
		step.Rest = new(o.rest.step(rank))
	}
	if block.Empty() {
		step.Pass = nil
		return step
	}
	step.Pass = new(*step.Pass)
	step.Pass.Shape, step.Pass.Origin = block.Shape(), block.Lo
	if o.wiring != nil {
		step.Pass.Ports, step.Exchange = o.wiring.connect(rank)
	}
	return step
}

func (c *checked) outline(longestLine [3]int) *Outline {
	o := &Outline{}
	for _, pass := range c.fuse(longestLine) {
		pass.markIncrements()
		if pass.solves() && !c.linesAreWhole(pass.spans, longestLine) {
			c.joinSums(pass)
		}
		blocks := c.restrict(c.mesh.Collapse(pass.spans), pass.spans)
		owners := c.restrict(c.mesh.Owners(pass.spans), pass.spans)
		first, second := c.halves(pass, blocks, c.LeastHalved)
		if first != nil {
			blocks, owners = first, first
		}
		outlined := c.outlinePass(pass, blocks, owners, longestLine)
		if second != nil {
			outlined.rest = c.outlinePass(pass, second, second, longestLine)
		}
		o.passes = append(o.passes, outlined)
	}
	return o
}

func (c *checked) outlinePass(f *fused, blocks, owners []decomp.Box, longestLine [3]int) *outlinedPass {
	var step Step
	pass := &device.Pass{Type: c.precision, Global: c.mesh.Shape}
	if f.spans == [3]bool{} {
		pass.Type = device.Float64
	}

	// Copying drops what the outputs do not need, and numbers the rest afresh.
	var graph expr.Graph
	var schemes []int
	copier := expr.Copier{From: f.graph.Nodes, Rewrite: func(node expr.Node) expr.ID {
		switch node.Op {
		case expr.Load:
			node.Ref = intern(&step.Operands, c.operands[node.Ref])
		case expr.Apply:
			node.Ref = intern(&schemes, node.Ref)
		}
		return graph.Add(node)
	}}
	for _, out := range f.stores {
		value := copier.Copy(out.value)
		pass.Stores = append(pass.Stores, device.Store{Array: intern(&step.Operands, c.operands[out.target]), Node: value, Add: out.mode == Add})
	}
	for _, out := range f.reductions {
		op, _ := out.mode.reduction()
		reduction := device.Reduction{Op: op, Node: copier.Copy(out.value)}
		pass.Reductions = append(pass.Reductions, reduction)
		step.Results = append(step.Results, Result{reduction, c.operands[out.target].Variable, out.total})
	}
	pass.Nodes = graph.Nodes
	step.Pass, step.Summary = pass, c.summarise(f, pass, step)
	for _, scheme := range schemes {
		pass.Axis = c.axis
		pass.Operators = append(pass.Operators, c.tables[scheme])
	}
	o := &outlinedPass{common: step, blocks: blocks}
	if len(schemes) > 0 && !c.linesAreWhole(f.spans, longestLine) {
		o.wiring = &wiring{edges: newEdges(pass, blocks, longestLine[c.axis]), blocks: blocks, owners: owners}
	}
	return o
}

// restrict returns the points that each rank visits. They are read-only.
func (c *checked) restrict(layout decomp.Layout, spans [3]bool) []decomp.Box {
	visited := c.box
	for axis, spanned := range spans {
		if !spanned || (c.solves > 0 && axis == c.axis) {
			visited = visited.WithRange(axis, 0, layout.Shape[axis])
		}
	}
	if visited == decomp.Whole(layout.Shape) {
		return layout.Boxes
	}
	boxes := make([]decomp.Box, len(layout.Boxes))
	for rank, box := range layout.Boxes {
		boxes[rank] = box.Intersect(visited)
	}
	return boxes
}
