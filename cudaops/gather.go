//go:build cuda

package cudaops

import (
	"encoding/binary"
	"math"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/mesh"
)

const (
	pointThreads = 256 // in a block of a kernel that has one for each point
	// leastSorted is the number of points from which stencils overlap enough to repay a sort.
	leastSorted = 1 << 12

	binBytes                = binsX * binsY * binsZ * device.IndexBytes
	ticketBytes, entryBytes = 8, 32
)

type gatherer struct {
	*device.Gathering
	gpu    *gpu
	module *moduleUse
	table  device.Buffer // three of the kernels' Axis, and then each Block
	shares device.Buffer // of a stretched axis

	gather, scatter, tally, scan, arrange, route, collect function
}

func (g *gpu) PlanGather(spec *device.Gathering) (_ device.Gatherer, err error) {
	p := &gatherer{Gathering: spec, gpu: g}
	if p.module, err = g.useModule(interpolationSource()); err != nil {
		return nil, err
	}
	if err := p.load(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *gatherer) load() (err error) {
	names := []string{"gather_" + p.Layout.Type.String(), "scatter_" + p.Layout.Type.String(), "tally", "scan", "arrange", "route", "collect"}
	for i, f := range []*function{&p.gather, &p.scatter, &p.tally, &p.scan, &p.arrange, &p.route, &p.collect} {
		if *f, err = p.module.function(names[i]); err != nil {
			return err
		}
	}
	if shares := p.Rulers[mesh.StretchedAxis].Shares; shares != nil {
		if p.shares, err = p.gpu.upload(shares); err != nil {
			return err
		}
	}
	p.table, err = p.gpu.upload(p.tableWords())
	return err
}

// upload returns a buffer that is the caller's to free, even on an error.
func (g *gpu) upload(numbers any) (device.Buffer, error) {
	data, err := binary.Append(nil, binary.LittleEndian, numbers)
	if err != nil {
		return nil, err
	}
	buffer, err := g.Alloc(len(data))
	if err != nil {
		return nil, err
	}
	return buffer, g.Write(device.All(buffer), data)
}

func (p *gatherer) tableWords() (words []uint64) {
	own, shares := p.Blocks[p.Own], [3]device.Buffer{mesh.StretchedAxis: p.shares}
	for axis, r := range p.Rulers {
		words = append(words, math.Float64bits(r.Length), math.Float64bits(r.Cells), math.Float64bits(r.FirstNode), uint64(base(shares[axis])))
		var next, nextGroup [3]int
		next[axis], nextGroup[axis] = 1, device.GroupSize
		words = appendWords(words, r.Nodes, r.Width, oneIf(r.Wraps), own.Lo[axis], own.Hi[axis], p.Layout.Element(next), p.Layout.Element(nextGroup))
	}
	for _, block := range p.Blocks {
		words = appendWords(appendWords(words, block.Lo[:]...), block.Hi[:]...)
	}
	return words
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (p *gatherer) Close() {
	p.gpu.retire(p.module)
	p.gpu.Free(p.table)
	p.gpu.Free(p.shares)
}

func (p *gatherer) WorkBytes(points int) int {
	if points < leastSorted {
		return 0
	}
	return binBytes + points*(entryBytes+ticketBytes)
}

// appendStarts adds the addresses of up to three spans.
func appendStarts(words []uint64, spans []device.Span) []uint64 {
	var all [device.MostGathered]device.Span
	copy(all[:], spans)
	for _, s := range all {
		words = append(words, uint64(start(s)))
	}
	return words
}

// appendColumns adds their addresses, their step and their pitch.
func appendColumns(words []uint64, c device.Columns) []uint64 {
	return appendWords(appendStarts(words, c.Starts), c.Step, device.Pitch(c.Starts[0].Buffer)/device.Float64.Size())
}

// launchOnPoints gives a kernel the table and the positions, and then some more arguments.
func (p *gatherer) launchOnPoints(f function, positions device.Columns, more ...int) error {
	arguments := appendStarts(appendWords(nil, int(base(p.table)), positions.Count), positions.Starts)
	arguments = appendWords(appendWords(arguments, positions.Step), more...)
	return p.gpu.launch(f, (positions.Count+pointThreads-1)/pointThreads, pointThreads, arguments)
}

// sort returns the kernels' Entry of each point, in the order of their bins.
func (p *gatherer) sort(positions device.Columns, work device.Span) (device.Span, error) {
	bins, entries := work.Slice(0, binBytes), work.Slice(binBytes, positions.Count*entryBytes)
	tickets := int(start(entries)) + entries.Bytes
	err := p.gpu.Zero(bins)
	if err == nil {
		err = p.launchOnPoints(p.tally, positions, int(start(bins)), tickets)
	}
	if err == nil {
		err = p.gpu.launch(p.scan, 1, scanThreads, []uint64{uint64(start(bins))})
	}
	if err == nil {
		err = p.launchOnPoints(p.arrange, positions, int(start(bins)), tickets, int(start(entries)))
	}
	return entries, err
}

func (p *gatherer) Gather(values device.Columns, sources []device.Span, positions device.Columns, work device.Span) (err error) {
	var sorted device.Span
	if work.Bytes > 0 && positions.Count >= leastSorted {
		if sorted, err = p.sort(positions, work); err != nil {
			return err
		}
	}
	arguments := appendStarts(appendWords(nil, int(base(p.table)), positions.Count, int(start(sorted))), positions.Starts)
	arguments = appendStarts(appendWords(arguments, positions.Step, len(sources)), sources)
	arguments = appendColumns(appendWords(arguments, device.Pitch(sources[0].Buffer)/p.Layout.Type.Size()), values)
	blocks, threads := (positions.Count+pointsInBlock-1)/pointsInBlock, pointsInBlock*mesh.StencilWidth*mesh.StencilWidth
	return p.gpu.launchEach(device.Chosen(sources[0].Buffer), p.gather, blocks, threads, arguments)
}

func (p *gatherer) Scatter(targets []device.Span, values, positions device.Columns) error {
	arguments := appendStarts(appendWords(nil, int(base(p.table)), positions.Count), positions.Starts)
	arguments = appendStarts(appendWords(arguments, positions.Step, len(targets)), targets)
	arguments = appendWords(appendStarts(arguments, values.Starts), values.Step)
	threads := positions.Count * mesh.StencilWidth * mesh.StencilWidth
	return p.gpu.launch(p.scatter, (threads+pointThreads-1)/pointThreads, pointThreads, arguments)
}

func (p *gatherer) Route(counts device.Span, positions device.Columns, numbers, routed device.Span) error {
	return p.launchOnPoints(p.route, positions, len(p.Blocks), int(start(counts)), int(start(numbers)), int(start(routed)))
}

func (p *gatherer) Collect(dst, src device.Columns, numbers device.Span, add bool) error {
	return p.launchCollect(src.Count, dst, src, int(start(numbers)), oneIf(add), 0)
}

func (p *gatherer) Pick(dst, src device.Columns, numbers device.Span) error {
	return p.launchCollect(dst.Count, dst, src, int(start(numbers)), 0, 1)
}

func (p *gatherer) launchCollect(entries int, dst, src device.Columns, numbers, add, picks int) error {
	arguments := appendColumns(appendColumns(appendWords(nil, entries, len(src.Starts), numbers, add, picks), src), dst)
	blocks := (entries*len(src.Starts) + pointThreads - 1) / pointThreads
	return p.gpu.launchEach(device.Chosen(dst.Starts[0].Buffer), p.collect, blocks, pointThreads, arguments)
}
