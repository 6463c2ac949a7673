package engine

import (
	"slices"

	"github.com/rankd/rankd/internal/device"
)

// leastPostCapacity spares a few points the rounds that a crowded block would take.
const leastPostCapacity = 1 << 10

// post gathers and scatters across ranks. Each point's position goes to the ranks whose blocks its stencil
// reaches, as one entry for each. In a gather their parts of the sum come back, and are added in rank order.
//
// Its memory is fixed. If the entries that some rank sends or gets would not fit, all
// ranks halve their points and go on in rounds.
type post struct {
	*dispatcher
	mostOwn  int // the points of the rank that has the most
	capacity int // in entries

	// The positions that were sent make room for the values of the same entries.
	numbers, sent, asked, answered, work device.Span
}

func (c *compiler) newPost(of *grid, in *interpolant, mostOwn int) *post {
	p := &post{dispatcher: c.newDispatcher(of), mostOwn: mostOwn, capacity: max(2*mostOwn, c.comm.Size(), leastPostCapacity)}
	entries := p.capacity * device.MostGathered * scalarBytes
	p.numbers, p.work = p.take(p.capacity*device.IndexBytes), p.take(in.WorkBytes(p.capacity))
	p.sent, p.asked, p.answered = p.take(entries), p.take(entries), p.take(entries)
	return p
}

// round is the work on some points, once their positions have been exchanged.
type round func(in *interpolant, ownValues device.Columns, out, incoming firsts) error

func (p *post) gather(in *interpolant, values, positions device.Columns) error {
	for _, column := range values.Starts {
		if column.Bytes == 0 {
			continue
		}
		if err := p.dev.Zero(column); err != nil {
			return err
		}
	}
	return p.inRounds(p.gatherRound, in, values, positions, 0, p.mostOwn)
}

func (p *post) scatter(in *interpolant, values, positions device.Columns) error {
	return p.inRounds(p.scatterRound, in, values, positions, 0, p.mostOwn)
}

// inRounds takes every rank's points from lo up to hi, as far as it has them.
func (p *post) inRounds(work round, in *interpolant, values, positions device.Columns, lo, hi int) error {
	var ownValues, own device.Columns
	if end := min(hi, positions.Count); lo < end {
		ownValues, own = values.Part(lo, end), positions.Part(lo, end)
	}
	parcels, err := p.parcels(in, own)
	if err != nil {
		return err
	}
	if !p.fits(parcels) {
		middle := (lo + hi) / 2
		if err := p.inRounds(work, in, values, positions, lo, middle); err != nil {
			return err
		}
		return p.inRounds(work, in, values, positions, middle, hi)
	}
	out, incoming := p.ownLists(parcels)
	return inTurn(
		func() error { return p.address(in, own, out, p.at(p.numbers), p.at(p.sent)) },
		func() error { return p.exchange(p.at(p.asked), incoming, p.at(p.sent), out, 3) },
		func() error { return work(in, ownValues, out, incoming) })
}

func (p *post) fits(parcels []parcel) bool {
	sends, gets := make([]int, p.comm.Size()), make([]int, p.comm.Size())
	for _, each := range parcels {
		sends[each.from] += each.entries
		gets[each.to] += each.entries
	}
	return max(slices.Max(sends), slices.Max(gets)) <= p.capacity
}

func (p *post) gatherRound(in *interpolant, values device.Columns, out, incoming firsts) error {
	columns := len(in.sources)
	if entries := incoming.all(); entries > 0 {
		answers, positions := device.Interleaved(p.at(p.answered), columns, entries), device.Interleaved(p.at(p.asked), 3, entries)
		if err := in.gather(answers, positions, p.at(p.work)); err != nil {
			return err
		}
	}
	if err := p.exchange(p.at(p.sent), out, p.at(p.answered), incoming, columns); err != nil {
		return err
	}
	for peer := range p.comm.Size() {
		if out.of(peer) == 0 {
			continue
		}
		parts := device.Interleaved(entriesOf(p.at(p.sent), out, peer, columns*scalarBytes), columns, out.of(peer))
		if err := in.Collect(values, parts, entriesOf(p.at(p.numbers), out, peer, device.IndexBytes), true); err != nil {
			return err
		}
	}
	return nil
}

func (p *post) scatterRound(in *interpolant, values device.Columns, out, incoming firsts) error {
	columns := len(in.sources)
	if out.all() > 0 {
		if err := in.Pick(device.Interleaved(p.at(p.sent), columns, out.all()), values, p.at(p.numbers)); err != nil {
			return err
		}
	}
	err := p.exchange(p.at(p.answered), incoming, p.at(p.sent), out, columns)
	if err != nil || incoming.all() == 0 {
		return err
	}
	return in.scatter(device.Interleaved(p.at(p.answered), columns, incoming.all()), device.Interleaved(p.at(p.asked), 3, incoming.all()))
}
