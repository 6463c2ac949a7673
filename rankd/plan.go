package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/rankd/internal/plan"
)

// planGCPercent suits rehearsals, which keep little and leave much garbage.
const planGCPercent = 400

type planCommand struct {
	Case   string `arg:"" help:"The case file, in x3d2's format."`
	Ranks  int    `default:"1" placeholder:"N" help:"The ranks of the run (default: 1)."`
	Device string `enum:"cpu,cuda" default:"cuda" placeholder:"cpu|cuda" help:"Where the run would compute (default: cuda). No GPU is needed here."`
	nodeFlag
	poissonFlag
	precisionFlag
	splitFlags
	modelFlags
	EveryRank bool `help:"Rehearse every rank, and not one of each kind. That can take half a minute for thousands."`
	JSON      bool `name:"json" help:"Print one JSON object, which also lists each rank."`
}

// Validate is called by the flag parser.
func (p *planCommand) Validate() error {
	if p.Ranks < 1 || p.Ranks > plan.MaxRanks {
		return fmt.Errorf("--ranks must be from 1 to %d, not %d", plan.MaxRanks, p.Ranks)
	}
	if p.isTimed() {
		return errors.New("a plan times nothing; use --autotune estimate or --process-grid")
	}
	return cmp.Or(p.checkNodes(), p.checkModel())
}

// Run prints what rankd run would need with the same flags.
func (p *planCommand) Run(ctx context.Context) error {
	c, err := flow.ReadCase(p.Case)
	if err != nil {
		return err
	}
	if limit := c.ViscousLimit(); c.CFL == 0 && c.Dt > limit && !p.JSON {
		note("a run would be refused: dt = %v is past the viscous limit, which is about %.3g", c.Dt, limit)
	}
	var nodes decomp.Nodes
	if node := p.node(); node != nil {
		nodes = decomp.NodesOf(p.Ranks, node)
	}
	procs, err := p.untimedGrid(c, p.Ranks, nodes)
	if err != nil {
		return err
	}
	debug.SetGCPercent(planGCPercent)
	made, err := plan.Make(ctx, plan.Job{
		Case: c, ProcessGrid: procs, Nodes: nodes, Device: p.Device, DataType: p.dataType(),
		Machine: p.machine(p.Device), Copies: p.copies(), EveryRank: p.EveryRank, Poisson: p.Poisson,
	})
	if err != nil {
		return err
	}
	if best := jobOf(c, p.Ranks, nodes).Candidates()[0]; best != procs && p.ProcessGrid == nil {
		note("--autotune estimate would take the process grid %s instead", listed(best))
	}
	if p.JSON {
		return json.NewEncoder(os.Stdout).Encode(made)
	}
	_, err = fmt.Print(made)
	return err
}
