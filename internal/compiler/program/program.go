// Package program compiles the equations in a list of operations. It follows what
// each operation reads and writes, so that it can drop the stores that nobody reads
// and give temporaries the memory of dead fields. It is pure, and every rank
// reaches the same result.
package program

import (
	"errors"
	"fmt"
	"maps"

	"github.com/rankd/rankd/internal/compiler/equation"
	"github.com/rankd/rankd/internal/compiler/sweep"
)

// Compiler compiles a program's lists of operations, which share their work fields.
type Compiler struct {
	*equation.Context
	scope *sweep.Scope
	// newWork adds a variable to the scope that only the compiler uses.
	newWork func(sweep.Variable) int

	fields  []int // all of them, in order
	lenders []int // those whose memory can hold a temporary
	work    []int
	scratch map[int]bool
}

// New starts a program. longestLine comes from the device.
func New(scope *sweep.Scope, longestLine [3]int, newWork func(sweep.Variable) int) *Compiler {
	return &Compiler{Context: equation.NewContext(scope, longestLine), scope: scope, newWork: newWork, scratch: map[int]bool{}}
}

// AddField makes a variable known as a field. It lends if it is a plain real array.
// If it is scratch, nobody needs its values at the end of an iteration.
func (c *Compiler) AddField(variable int, lends, isScratch bool) {
	c.fields, c.scratch[variable] = append(c.fields, variable), isScratch
	if lends {
		c.lenders = append(c.lenders, variable)
	}
}

// Access is what an operation that is no equation does to variables.
type Access struct {
	Reads []int
	// Replaces lists those that it sets at every point. One that it changes in part is among Reads.
	Replaces []int
	// Rotates lists fields of which each gets the values of the one before.
	Rotates []int
}

// List is the operations of one iteration. Neighbouring equations in it are one item.
type List struct {
	*Compiler
	items     []*item
	open      *item  // the last, while more stages may join it
	added     int    // operations
	condition string // of what is being added
}

// item is a block of equations, or another operation.
type item struct {
	Access
	block     *equation.Block
	operation int    // the first that it stands for
	condition string // or empty
	// live marks the variables that are needed after it. homes places the locals
	// among them, and lent marks those places.
	live, lent map[int]bool
	homes      map[int]int
}

// NewList starts a list. The first must be the program's own iteration.
func (c *Compiler) NewList() *List {
	c.ForgetLocals()
	return &List{Compiler: c}
}

// SetCondition names what lets a run skip the operations that follow, or is empty.
func (l *List) SetCondition(name string) {
	if name != l.condition {
		l.closeBlock()
	}
	l.condition = name
}

// AddEquations checks the stages of an operation.
func (l *List) AddEquations(stages [][]sweep.Assignment) error {
	if len(stages) == 0 {
		return errors.New("the equations have no stage")
	}
	for i, lines := range stages {
		err := l.block().AddStage(l.added, i, lines)
		if errors.Is(err, equation.ErrNewBlock) {
			l.closeBlock()
			err = l.block().AddStage(l.added, i, lines)
		}
		if err != nil {
			return fmt.Errorf("stage %d: %w", i, err)
		}
	}
	l.added++
	return nil
}

func (l *List) block() *equation.Block {
	if l.open == nil {
		l.open = &item{block: l.NewBlock(), operation: l.added, condition: l.condition}
		l.items = append(l.items, l.open)
	}
	return l.open.block
}

func (l *List) closeBlock() {
	if l.open == nil {
		return
	}
	l.open.block.Close()
	l.open.Replaces = l.open.block.Assigns()
	l.open = nil
}

// Add adds an operation that is no equation, and uses no local.
func (l *List) Add(access Access) {
	l.closeBlock()
	l.items = append(l.items, &item{Access: access, operation: l.added, condition: l.condition})
	l.added++
}

// Resume makes what is added next a further part of the last operation.
func (l *List) Resume() { l.added-- }

// AddSolve adds an operation that sets one whole field from another, which may be
// the same. Either may be a local.
func (l *List) AddSolve(solution, source int) error {
	l.Add(Access{Reads: []int{source}, Replaces: []int{solution}})
	precision := l.scope.Variable(source).Type
	if from := l.Local(source); from != nil && !from.IsAssigned {
		return fmt.Errorf("the local %s has no value yet; set it in an earlier operation", from.Name)
	} else if from != nil {
		precision = from.Type
	}
	if to := l.Local(solution); to != nil {
		to.IsAssigned = true
		to.SetType(precision)
	}
	return nil
}

// Part is one of the operations that are no equations, or a block of equations as steps.
type Part struct {
	Operation int // the first of those that it comes from
	// Homes gives the variable of each local that such an operation reads or sets.
	Homes map[int]int

	Block *equation.Block
	Steps []Step
	// A run takes it only if the first of these scalars is not 0, and the second is. Either may be empty.
	If, Unless string
}

// Step is a pass or an average. It needs the choices of its sites.
type Step struct {
	Pass           *sweep.Pass
	Target, Source int // of an average
	Sites          []equation.Site
	// Then, unless nil, assigns scalars after a pass that reduces. One kernel can do both.
	Then *sweep.Pass
}

// Compile schedules the list's equations. An error comes with the operation that has it.
func (l *List) Compile() (_ *Compiled, operation int, err error) {
	var parts []Part
	earlierWork := len(l.work)
	l.closeBlock()
	l.findLive()
	l.houseLocals()
	before := map[int]int{}
	var last *plan // of the item before, if that is a block
	for _, it := range l.items {
		if err := l.checkSkippable(it); err != nil {
			return nil, it.operation, err
		}
		part := Part{Operation: it.operation, If: it.condition}
		var own *plan
		if it.block == nil {
			part.Homes = maps.Clone(before)
			maps.Copy(part.Homes, it.homes)
		} else if own, err = l.plan(it, before); err != nil {
			return nil, it.operation, err
		} else if joint := l.join(last, own); joint != nil {
			parts[len(parts)-1].Unless = it.condition
			part = joint.settle()
		} else {
			part = own.settle()
		}
		parts, before, last = append(parts, part), it.homes, own
	}
	return l.compiled(parts, earlierWork), 0, nil
}

// plan is a block's schedule, whose values have no memory yet.
type plan struct {
	*item
	room     *room
	schedule *equation.Schedule
}

func (l *List) plan(it *item, before map[int]int) (*plan, error) {
	room := l.roomFor(it, before)
	schedule, err := it.block.Schedule(func(variable int) bool { return l.isLive(it.live, variable) }, room.price)
	return &plan{it, room, schedule}, err
}

func (p *plan) settle() Part {
	var steps []Step
	room, schedule := p.room, p.schedule
	variables, copies := room.settle(schedule)
	for _, step := range schedule.Steps {
		var lowered Step
		if w := step.Writes[0]; step.IsAverage {
			lowered = Step{Target: variables[w.Value], Source: variables[step.Reads[0]], Sites: w.Sites()}
		} else {
			lowered.Pass, lowered.Sites = schedule.Lower(step, variables)
		}
		steps = append(steps, lowered)
	}
	for _, pass := range copies {
		steps = append(steps, Step{Pass: pass})
	}
	return Part{Operation: p.operation, Block: p.block, Steps: attachScalars(steps), If: p.condition}
}
