package sweep

import (
	"errors"
	"fmt"

	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// lineOperator is what the name of a line operator stands for.
type lineOperator struct {
	compact.Scheme
	parity compact.Closure  // of the operand, about a Neumann end
	metric string           // the variable that multiplies a first derivative on a stretched axis
	first  string           // for a second derivative, the first one of its parity
	ends   [2]mesh.Boundary // unless zero, in place of those of an axis that is not periodic
}

func builtInOperators(s compact.Set) map[string]lineOperator {
	return map[string]lineOperator{
		"d1":     {Scheme: s.D1, metric: vertexMetric},
		"d1_odd": {Scheme: s.D1, metric: vertexMetric, parity: compact.Odd},
		"d2":     {Scheme: s.D2, first: "d1"},
		"d2_odd": {Scheme: s.D2, first: "d1_odd", parity: compact.Odd},
		"dvp":    {Scheme: s.Dvp, metric: cellMetric},
		"dpv":    {Scheme: s.Dpv, metric: vertexMetric},
		"ivp":    {Scheme: s.Ivp},
		"ipv":    {Scheme: s.Ipv},
	}
}

// Operator is a program's own line operator.
type Operator struct {
	compact.Scheme
	Parity compact.Closure // of the operand, about a Neumann end
	// BuiltIn, if not empty, names the operator that stands for the two above.
	BuiltIn string
	// Ends, unless zero, replace those of an axis that is not periodic.
	Ends [2]mesh.Boundary
}

// NameOperator defines a line operator.
func (s *Scope) NameOperator(name string, own Operator) error {
	if err := s.checkNewName(name); err != nil {
		return err
	}
	op, known := lineOperator{Scheme: own.Scheme, parity: own.Parity}, true
	if own.BuiltIn != "" {
		op, known = s.builtIn[own.BuiltIn]
	}
	switch low, high := own.Ends[0], own.Ends[1]; {
	case !known:
		return fmt.Errorf("%.64q is not one of the built-in operators: %s", own.BuiltIn, listNames(s.builtIn))
	case own.Ends != [2]mesh.Boundary{} && (min(low, high) < mesh.Neumann || max(low, high) > mesh.Dirichlet):
		return errors.New("each of its ends is Neumann or Dirichlet")
	}
	op.ends = own.Ends
	s.operators[name] = op
	return nil
}

// closedScheme is a scheme with its closures, which are zero on a periodic axis.
// So operators that differ only where the axis has no Neumann end are one solve.
type closedScheme struct {
	compact.Scheme
	low, high compact.Closure
}

func (op lineOperator) on(form mesh.Form) closedScheme {
	if !form.IsPeriodic() && op.ends != [2]mesh.Boundary{} {
		form.Low, form.High = op.ends[0], op.ends[1]
	}
	closure := func(end mesh.Boundary) compact.Closure {
		return [...]compact.Closure{mesh.Neumann: op.parity, mesh.Dirichlet: compact.Dirichlet}[end]
	}
	return closedScheme{op.Scheme, closure(form.Low), closure(form.High)}
}

func (s closedScheme) factorise(axis mesh.Axis) (*compact.Table, error) {
	if axis.IsPeriodic() {
		return compact.Periodic(s.Scheme, axis.Vertices, axis.Spacing()), nil
	}
	return compact.Bounded(s.Scheme, axis.Vertices, axis.Spacing(), s.low, s.high)
}

// Apply implements expr.Scope.
func (c *checked) Apply(name string, operand expr.ID) (expr.ID, error) {
	op, ok := c.resolve(name)
	if !ok {
		return 0, fmt.Errorf("%.64q is not a function, nor one of the line operators: %s%s", name, listNames(c.operators), c.hintForOperator(name))
	}
	if c.axis == NoAxis {
		return 0, fmt.Errorf("%s is a line operator, so the sweep needs an axis", name)
	}
	uniform, err := c.solve(op, operand)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	switch g := &c.graph; {
	case !c.mesh.Forms[c.axis].IsStretched():
	case op.metric != "":
		return g.Call(expr.Mul, c.profile(op.metric), uniform), nil
	case op.first != "":
		slope := c.operators[op.first]
		slope.ends = op.ends
		first, err := c.solve(slope, operand)
		metric := c.profile(vertexMetric)
		return g.Call(expr.Mul, metric, g.Call(expr.Add, g.Call(expr.Mul, metric, uniform), g.Call(expr.Mul, c.profile(metricSlope), first))), err
	}
	return uniform, nil
}

// solve applies an operator as if the spacing were uniform.
func (c *checked) solve(op lineOperator, operand expr.ID) (expr.ID, error) {
	ref := intern(&c.schemes, op.on(c.mesh.Forms[c.axis]))
	if ref == len(c.tables) {
		table, err := c.schemes[ref].factorise(c.mesh.Axis(c.axis))
		if err != nil {
			return 0, err
		}
		c.tables = append(c.tables, table)
	}
	return c.graph.Add(expr.Node{Op: expr.Apply, Args: [3]expr.ID{operand}, Ref: ref}), nil
}
