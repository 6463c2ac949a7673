package engine

import (
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/once"
	"github.com/rankd/rankd/internal/spectral/poisson"
)

// findings keeps what follows from a grid's layout, and takes a look at every rank to find.
// It is the same on all ranks, which may share it. Its boxes are read-only.
type findings struct {
	// Both go by the axes that a plane or profile spans.
	collapsed once.Map[[3]bool, []decomp.Box]
	stacked   once.Map[[3]bool, exchange.Route]

	poisson poisson.Findings
}

// boxesOf returns each rank's box of a field that spans some axes.
func (g *grid) boxesOf(spans [3]bool) []decomp.Box {
	return g.findings.collapsed.Get(spans, func() []decomp.Box { return g.Collapse(spans).Boxes })
}

// stacking brings the blocks' sums together for an average, as stacked lays them out.
type stacking struct {
	exchange.Route
	plan *exchange.Plan // this rank's
}

// stackingOf returns the one that serves all averages which keep some axes.
func (g *grid) stackingOf(keep [3]bool) stacking {
	return g.stackings.Get(keep, func() stacking {
		route := g.findings.stacked.Get(keep, func() (route exchange.Route) {
			route.From, route.To = stacked(g.Boxes, keep)
			return route
		})
		return stacking{route, exchange.New(g.engine.rank, route)}
	})
}
