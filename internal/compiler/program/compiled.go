package program

import (
	"slices"

	"github.com/rankd/rankd/internal/compiler/equation"
	"github.com/rankd/rankd/internal/compiler/sweep"
)

// Compiled is what has come of a list. It never changes, so ranks may share it.
type Compiled struct {
	Parts []Part

	work   []sweep.Variable // those that the list has added, in order
	locals map[int]equation.Local
}

// compiled completes the parts of a list, before which the compiler had so many work variables.
func (c *Compiler) compiled(parts []Part, earlierWork int) *Compiled {
	list := &Compiled{Parts: parts, locals: c.Locals()}
	for _, variable := range c.work[earlierWork:] {
		list.work = append(list.work, c.shapeOf(variable))
	}
	return list
}

// Adopt takes the place of a List that another rank has compiled for the same program. A compiler
// must adopt all of a program's lists or none, and have the locals that the other had.
func (c *Compiler) Adopt(list *Compiled) []Part {
	for _, v := range list.work {
		c.addWork(v)
	}
	for variable, local := range list.locals {
		*c.Local(variable) = local
	}
	parts := slices.Clone(list.Parts)
	for i, part := range parts {
		if part.Block != nil {
			parts[i].Block = c.Context.Adopt(part.Block)
		}
	}
	return parts
}
