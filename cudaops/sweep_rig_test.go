//go:build cuda

package cudaops

import (
	"errors"
	"strings"
	"testing"

	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
	"github.com/rankd/rankd/internal/must"
)

// sweepCase is a sweep along an axis that is split between ranks.
type sweepCase struct {
	shape       [3]int
	axis, ranks int
	form        mesh.Form
	dataType    device.Type
	stages      string // separated by "|", their assignments by ";"
	longestLine int    // 0 for the device's own
}

const fieldNames = "u v w a b c"

// sweepRig plays all the ranks of a sweepCase on one device, which holds every
// variable whole.
type sweepRig struct {
	sweepCase
	*gpu
	t        testing.TB
	steps    [][]sweep.Step // by rank
	profiles [][]float64    // the variables after the fields
	arrays   []device.Array // by variable
	memory   []device.Span
}

func newSweepRig(t testing.TB, g *gpu, c sweepCase) *sweepRig {
	t.Helper()
	r := &sweepRig{sweepCase: c, gpu: g, t: t}
	scope := r.scope()
	spec := sweep.Spec{Axis: c.axis, Box: decomp.Whole(c.shape)}
	for stage := range strings.SplitSeq(c.stages, "|") {
		var lines []sweep.Assignment
		for line := range strings.SplitSeq(stage, ";") {
			target, expression, _ := strings.Cut(line, " = ")
			lines = append(lines, sweep.Assignment{Target: strings.TrimSpace(target), Expression: expression})
		}
		spec.Stages = append(spec.Stages, lines)
	}
	longest := g.Info().LongestLine
	if c.longestLine > 0 {
		longest[c.axis] = c.longestLine
	}
	outline, err := scope.Outline(spec, longest)
	must.OK(t, err)
	for rank := range c.ranks {
		r.steps = append(r.steps, outline.Steps(rank))
	}
	return r
}

// scope has the fields, the profiles and, besides the built-in operators, "slow"
// with the longest reach, and "wide" and "explicit" with the widest wall rows.
func (r *sweepRig) scope() *sweep.Scope {
	schemes, err := compact.NewSet(compact.Options{})
	m := &mesh.Grid{Layout: decomp.Slabs(r.shape, r.axis, r.ranks), Schemes: schemes}
	m.Forms[r.axis] = r.form
	for axis, n := range r.shape {
		m.Extent[axis] = float64(n)
	}
	scope, errs := sweep.NewScope(m), []error{err}
	var wall []compact.WallRow
	for i := range compact.MaxOffset {
		wall = append(wall, compact.WallRow{Lower: 0.1 * float64(i), Upper: 0.4, Weights: noise(uint64(i), i+compact.MaxOffset+1)})
	}
	for name, alpha := range map[string]float64{"slow": 0.49, "wide": -0.2, "explicit": 0} {
		weights := []float64{0.3, 0.5, 0.3}
		if name == "wide" {
			weights = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.4, 0.3, 0.2, 0.1}
		}
		interior, err := compact.Custom(alpha, -len(weights)/2, weights, 0)
		closed, wallErr := interior.WithWall(wall)
		errs = append(errs, err, wallErr, scope.NameOperator(name, sweep.Operator{Scheme: closed}))
	}
	for name := range strings.FieldsSeq(fieldNames) {
		errs = append(errs, scope.NameVariable(name, scope.AddVariable(sweep.Variable{Type: r.dataType, Spans: [3]bool{true, true, true}})))
		r.arrays = append(r.arrays, device.Dense(r.dataType, r.shape))
	}
	r.profiles = scope.AddProfiles()
	for range r.profiles {
		r.arrays = append(r.arrays, device.Array{Stride: [3]int{mesh.StretchedAxis: 1}})
	}
	must.OK(r.t, errors.Join(errs...))
	return scope
}

// rankPass is one rank's part of a step, ready to run.
type rankPass struct {
	sweep.Step
	device.Kernel
	buffers []device.Buffer
	ports   device.Span
}

func (r *sweepRig) compile(step sweep.Step) (p rankPass) {
	step.Pass.Arrays = nil
	for _, operand := range step.Operands {
		step.Pass.Arrays = append(step.Pass.Arrays, r.arrays[operand.Variable].From(step.Pass.Origin))
		p.buffers = append(p.buffers, r.memory[operand.Variable].Buffer)
	}
	kernel, err := r.Compile(step.Pass)
	must.OK(r.t, err)
	p.Step, p.Kernel = step, kernel
	if step.Pass.Ports != nil {
		p.ports = alloc(r.t, r.gpu, step.Exchange.Elements*r.dataType.Size())
	}
	return p
}

// runStep makes one step on all ranks.
func (r *sweepRig) runStep(step int) {
	var passes []rankPass
	for _, steps := range r.steps {
		p := r.compile(steps[step])
		if p.Pass.Ports != nil {
			must.OK(r.t, p.SumEdges(p.buffers, p.ports))
		}
		passes = append(passes, p)
	}
	message := func(p rankPass, t sweep.Transfer) device.Span {
		return p.ports.Slice(t.Offset*r.dataType.Size(), t.Count*r.dataType.Size())
	}
	for rank, p := range passes {
		for _, receive := range p.Exchange.Receives {
			for _, send := range passes[receive.Peer].Exchange.Sends {
				if send.Peer == rank {
					must.OK(r.t, r.Copy(message(p, receive), message(passes[receive.Peer], send)))
				}
			}
		}
		must.OK(r.t, p.Run(p.buffers, p.ports, device.Span{}))
	}
}
