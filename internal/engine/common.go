package engine

import (
	"fmt"
	"sync"

	"github.com/rankd/rankd/internal/compiler/equation"
	lists "github.com/rankd/rankd/internal/compiler/program"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/compiler/traits"
	"github.com/rankd/rankd/internal/once"
)

// Common holds the part of compiling that is the same on all ranks, so that only one of them does it.
// The engines that share it must be ranks of one job, with alike devices, and get the same calls under
// the same numbers. It forgets nothing, and so suits a short script of calls and not a daemon.
// The zero value is empty, and it is safe for concurrent use.
type Common struct {
	// Both go by the number of the call that makes the program or the grid.
	programs sync.Map // of *commonProgram
	grids    once.Map[uint64, *findings]
}

// commonProgram is what ranks have in common of a program with equations. A nil one keeps nothing.
type commonProgram struct {
	lists      []*lists.Compiled // set before another rank sees it
	passes     once.Map[passVariant, outlined]
	sweeps     once.Map[string, outlined]
	inferences once.Map[blockVariant, *equation.Inference]
}

type passVariant struct {
	pass    *sweep.Pass
	choices sweep.Choices
}

type blockVariant struct {
	number   int
	premises string
}

type outlined struct {
	*sweep.Outline
	err error
}

// programOf returns one without lists if no rank has compiled the call's program yet.
func (c *Common) programOf(call *call) *commonProgram {
	if c == nil {
		return nil
	}
	if known, isKnown := c.programs.Load(call.sequence); isKnown {
		return known.(*commonProgram)
	}
	return &commonProgram{}
}

// offer lets other ranks adopt a program, which must be the only one that its call compiles.
func (c *Common) offer(call *call, p *program) {
	if s := p.compiler.equations; c != nil && s != nil && !s.adopts {
		s.shared.lists = s.compiled
		c.programs.LoadOrStore(call.sequence, s.shared)
	}
}

// findingsOf returns those of the grid that a call makes.
func (c *Common) findingsOf(call *call) *findings {
	if c == nil {
		return &findings{}
	}
	return c.grids.Get(call.sequence, func() *findings { return &findings{} })
}

func (p *commonProgram) isCompiled() bool { return p != nil && p.lists != nil }

func (p *commonProgram) outlineOfPass(variant passVariant, find func() outlined) outlined {
	if p == nil {
		return find()
	}
	return p.passes.Get(variant, find)
}

// outlineOfSweep goes by the sweep's text, as each rank writes its own for a mean or a solve.
func (p *commonProgram) outlineOfSweep(gridOf string, spec sweep.Spec, find func() outlined) outlined {
	if p == nil {
		return find()
	}
	return p.sweeps.Get(fmt.Sprintf("%q %#v", gridOf, spec), find)
}

func (p *commonProgram) inferenceOf(block int, premises []traits.Traits, find func() *equation.Inference) *equation.Inference {
	if p == nil {
		return find()
	}
	var key []byte
	for _, t := range premises {
		for _, along := range t {
			key = append(key, byte(along.Location), byte(along.Parity))
		}
	}
	return p.inferences.Get(blockVariant{block, string(key)}, find)
}

// commonProgram returns nil unless ranks share the compiling of this one.
func (c *compiler) commonProgram() *commonProgram {
	if c.equations == nil {
		return nil
	}
	return c.equations.shared
}
