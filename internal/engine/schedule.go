package engine

import (
	"maps"
	"slices"

	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// describeProgram answers DescribeProgram.
func (e *Engine) describeProgram(call *call, request *pb.DescribeProgramRequest) (commit, error) {
	g, fields, err := e.lookUpProgram(request.GetProgram())
	if err != nil {
		return nil, err
	}
	planned := request.GetPlannedFields()
	if names := len(fields) + len(planned); names > maxProgramItems {
		return nil, invalid("the program has %d fields; the limit is %d", names, maxProgramItems)
	}
	for _, name := range slices.Sorted(maps.Keys(planned)) {
		if fields[name] != nil {
			return nil, invalid("the field %.64q is planned, but it exists", name)
		}
		if fields[name], err = fieldOn(g, planned[name]); err != nil {
			return nil, explain(err, "field %.64q", name)
		}
		g.engine.placeField(fields[name])
	}
	c, err := g.engine.checkProgram(call, g, fields, request.GetProgram())
	if err != nil {
		return nil, err
	}
	defer c.program.release()
	return reply(&pb.DescribeProgramResponse{Schedule: c.schedule()}), nil
}

// schedule returns nil except on rank 0, whose reply is the one that is used.
func (c *compiler) schedule() *pb.Schedule {
	if c.rank != 0 {
		return nil
	}
	m := &pb.Schedule{}
	for _, op := range c.program.operationsIf(allConditions) {
		m.Passes = append(m.Passes, c.passesOf(op)...)
	}
	for _, pass := range m.GetPasses() {
		m.Words += pass.GetWords()
	}
	if c.equations != nil {
		for _, f := range c.equations.work {
			if f.spans == allAxes() {
				m.WorkFields++
			}
		}
	}
	return m
}

func (c *compiler) passesOf(op operation) (passes []*pb.Pass) {
	if op.message.GetProject() != nil { // one pass of a fused solve
		return []*pb.Pass{op.describe()}
	}
	if op.message.GetSweep() == nil {
		reads, writes, _ := c.operandsOf(op.message)
		passes = append(passes, &pb.Pass{Kind: op.totals.GetName(), Reads: reads, Writes: writes, Words: c.wordsOf(op.message)})
	}
	if op.message.GetAverage() != nil { // whose division is no trip worth a line
		return passes
	}
	for _, summary := range op.summaries {
		passes = append(passes, c.describePass(summary))
	}
	return passes
}

// asOnePass adds up the passes of an operation, which is timed as a whole.
func asOnePass(passes []*pb.Pass) *pb.Pass {
	sum := &pb.Pass{Kind: "sweep"}
	for _, p := range passes {
		sum.Kind, sum.Axis = p.GetKind(), max(sum.GetAxis(), p.GetAxis())
		sum.Reads, sum.Writes = append(sum.Reads, p.GetReads()...), append(sum.Writes, p.GetWrites()...)
		sum.Words += p.GetWords()
		sum.Solves += p.GetSolves()
	}
	return sum
}

func (c *compiler) describePass(s sweep.Summary) *pb.Pass {
	m := &pb.Pass{Kind: "sweep", Solves: int32(s.Solves)}
	if s.Axis != sweep.NoAxis {
		m.Axis = axisMessage(s.Axis)
	}
	names := func(variables []int) (names []string) {
		for _, number := range variables {
			switch v := c.variables[number]; {
			case number < len(c.program.scalarNames):
				names = append(names, c.program.scalarNames[number])
			case v.profile != nil:
			case v.field != nil && v.field.Type.IsComplex():
				names = append(names, v.name+[]string{".re", ".im"}[v.part])
			default:
				names = append(names, v.name)
			}
			if f := c.variables[number].field; f != nil && f.spans == allAxes() && f.grid == c.program.grid {
				m.Words += s.Share
			}
		}
		return names
	}
	m.Reads, m.Writes = names(s.Reads), names(s.Writes)
	return m
}

// wordsOf counts a Poisson solve's transforms, and for other operations their operands and results.
func (c *compiler) wordsOf(operation *pb.Operation) (words float64) {
	switch kind := operation.GetKind().(type) {
	case *pb.Operation_Poisson:
		g := c.program.grid
		return float64(poisson.Words(c.mover(g), &g.Grid, c.program.fields[kind.Poisson.GetSource()].Type, c.policy))
	case *pb.Operation_ShiftBlend:
		return 3 * float64(len(kind.ShiftBlend.GetWeights())) / float64(c.program.fields[kind.ShiftBlend.GetField()].grid.Shape[0])
	case *pb.Operation_Rotate, *pb.Operation_Halo, *pb.Operation_Export, *pb.Operation_Import,
		*pb.Operation_Gather, *pb.Operation_Scatter, *pb.Operation_Probe, *pb.Operation_Migrate, *pb.Operation_Arrange:
		return 0
	case *pb.Operation_Lookup:
		return 1
	}
	reads, writes, _ := c.operandsOf(operation)
	for _, name := range slices.Concat(reads, writes) {
		if c.program.fields[name].spans == allAxes() {
			words++
		}
	}
	return words
}
