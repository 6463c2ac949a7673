// Package equation turns assignments whose operators name their axes into passes
// along one axis each. It is pure, and every rank finds the same schedule.
//
// Neighbouring stages make a Block: one graph from the old values of variables to
// their new ones. A schedule gives each line solve a pass, regroups sums so that
// they accumulate from pass to pass, and stores the fewest values in between.
package equation

import (
	"errors"
	"fmt"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// Limits of a program's equations together. They bound the time that scheduling takes.
const (
	MaxTerms       = 50_000
	MaxSolves      = 5_000
	MaxAssignments = 5_000
)

// Local is a name for a whole field's values that has no memory of its own.
type Local struct {
	Name       string
	IsAssigned bool // by the operations so far
	Type       device.Type
	hasType    bool
}

// SetType gives a local the precision of the first operation that assigns it.
func (l *Local) SetType(t device.Type) {
	if !l.hasType {
		l.Type, l.hasType = t, true
	}
}

// Context is what the blocks of a program share.
type Context struct {
	Log *Log // may be nil

	scope    *sweep.Scope
	nests    [3]bool // a pass along the axis can apply one operator to another's result
	locals   map[int]*Local
	closures map[closureKey]sweep.Closed

	terms, solves, assignments int
	effort                     int // of all searches
}

// NewContext starts a program. longestLine comes from the device.
func NewContext(scope *sweep.Scope, longestLine [3]int) *Context {
	c := &Context{scope: scope, locals: map[int]*Local{}, closures: map[closureKey]sweep.Closed{}}
	for axis := range c.nests {
		c.nests[axis] = scope.LinesAreWhole(axis, longestLine)
	}
	return c
}

// AddLocal makes a variable of the scope a local.
func (c *Context) AddLocal(variable int, name string) { c.locals[variable] = &Local{Name: name} }

// Local returns the local that a variable is, or nil.
func (c *Context) Local(variable int) *Local { return c.locals[variable] }

// Locals returns the present state of each local, by variable.
func (c *Context) Locals() map[int]Local {
	locals := make(map[int]Local, len(c.locals))
	for variable, local := range c.locals {
		locals[variable] = *local
	}
	return locals
}

// ForgetLocals starts another list of operations, in which no local has a value yet.
func (c *Context) ForgetLocals() {
	for _, local := range c.locals {
		local.IsAssigned = false
	}
}

func (c *Context) lookup(name string) (int, error) {
	variable, err := c.scope.Lookup(name)
	if err != nil && !c.scope.Knows(name) {
		err = fmt.Errorf("%w%s", err, expr.Hint(name, c.scope.VariableNames()))
	}
	return variable, err
}

func (c *Context) describe(variable int) sweep.Variable {
	if local := c.locals[variable]; local != nil {
		return sweep.Variable{Type: local.Type, Spans: whole()}
	}
	return c.scope.Variable(variable)
}

// Block is a run of stages that are scheduled together.
type Block struct {
	*Context
	operands  table[sweep.Operand]
	operators table[operator]

	// These grow with the stages.
	graph                expr.Graph
	facts                []fact
	replaced             map[int]bool    // some assignment to the variable is no Add
	origins              map[int]origin  // of the operators that have a site
	current              map[int]expr.ID // the value of each variable that has been assigned
	hasSingle, hasDouble bool            // among its fields

	stages   []addedStage
	closings []*closing
}

// fact is what the checks need to know of a node.
type fact struct {
	spans  Spans
	varies Spans // like spans, but noise fits a target of any shape
	// sloped says along which axes it names the coordinate, and solved along which it has a line operator.
	sloped, solved Spans
	line           int // the assignment that first had it, counted through the program from 1
	stage          int // the first assignment of that stage
}

// NewBlock starts an empty block.
func (c *Context) NewBlock() *Block {
	return &Block{Context: c, current: map[int]expr.ID{}, replaced: map[int]bool{}, origins: map[int]origin{}}
}

// Adopt returns a closed block of another context, which has the same variables, as one of this.
// The copy serves for inference, and cannot be scheduled again.
func (c *Context) Adopt(b *Block) *Block {
	adopted := *b
	adopted.Context, adopted.closings = c, nil
	return &adopted
}

// ErrNewBlock refuses a stage that reads at an offset what the block has assigned.
// That has to be in memory, so the stage must start another block.
var ErrNewBlock = errors.New("a field is read at an offset after it is assigned")

// AddStage adds assignments that happen at once. The numbers are for later errors.
func (b *Block) AddStage(operation, stage int, lines []sweep.Assignment) error {
	if len(lines) == 0 {
		return errors.New("it has no assignment")
	}
	if b.assignments+len(lines) > MaxAssignments {
		return fmt.Errorf("the program's equations have more than %d assignments; split the program", MaxAssignments)
	}
	values := map[int]expr.ID{}
	for i, line := range lines {
		variable, value, err := b.assign(origin{Assignment: line, operation: operation, stage: stage}, b.assignments+i+1)
		if _, isRepeated := values[variable]; err == nil && isRepeated {
			return fmt.Errorf("%q is assigned twice; add to it in a later stage", line.Target)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%.64q = %.200q: %w", line.Target, line.Expression, err)
		case b.terms > MaxTerms:
			return fmt.Errorf("the program's equations have more than %d distinct terms; split the program", MaxTerms)
		case b.solves > MaxSolves:
			return fmt.Errorf("the program's equations apply more than %d line operators; split the program", MaxSolves)
		}
		values[variable] = value
	}
	b.assignments += len(lines)
	b.stages = append(b.stages, addedStage{operation, stage, lines})
	for variable, value := range values {
		b.current[variable] = value
		if local := b.locals[variable]; local != nil {
			local.IsAssigned = true
		}
	}
	return nil
}

// assign returns the new value of an assignment's target.
func (b *Block) assign(line origin, number int) (variable int, value expr.ID, err error) {
	if variable, err = b.lookup(line.Target); err != nil {
		return variable, value, err
	}
	r := b.newReader(line, number)
	if value, err = b.graph.Parse(line.Expression, r); err != nil {
		return variable, value, err
	}
	spans := b.describe(variable).Spans
	b.graph.Column = 1
	switch line.Mode {
	case sweep.Set:
	case sweep.Add:
		old, err := r.Value(line.Target, [3]int{})
		if err != nil {
			return variable, value, err
		}
		value = b.graph.Call(expr.Add, old, value)
	default:
		if spans != (Spans{}) {
			return variable, value, errors.New(`the target of a reduction must be a scalar; for a plane or profile write mean(f, "xz")`)
		}
		value = r.gather(operator{kind: reduction, mode: line.Mode}, value)
	}
	r.catchUp()
	for axis, varies := range b.facts[value].varies {
		if varies && !spans[axis] {
			return variable, value, fmt.Errorf("the expression varies along %s but the target does not; take its mean, or assign it to a field that does", decomp.AxisName(axis))
		}
	}
	b.notePrecision(variable)
	b.replaced[variable] = b.replaced[variable] || line.Mode != sweep.Add
	if spans != whole() {
		value = r.call(operator{kind: hold, spans: spans}, value)
	}
	return variable, value, nil
}

func (b *Block) notePrecision(variable int) {
	if v := b.describe(variable); v.Spans != (Spans{}) && (b.locals[variable] == nil || b.locals[variable].hasType) {
		b.hasSingle, b.hasDouble = b.hasSingle || v.Type == device.Float32, b.hasDouble || v.Type == device.Float64
	}
}
