// Package exchange moves boxes of distributed arrays between ranks: pack, one
// message to each peer, unpack. Halos, transposes and shifted bands are all
// routes of it. Only the points that are needed move.
package exchange

import (
	"slices"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/layout"
)

// Array is a distributed array: a box on each rank, stored in a format.
type Array struct {
	Boxes  []decomp.Box
	Type   device.Type
	Format layout.Format
}

// View returns a rank's block, without a buffer.
func (a Array) View(rank int) device.View { return a.Format.View(a.Type, a.Boxes[rank].Shape()) }

// Bytes returns the memory of a rank's block.
func (a Array) Bytes(rank int) int { return a.Format.Bytes(a.Type, a.Boxes[rank].Shape()) }

// Route sets each point p of To from the point p-Shift of From, which wraps on
// each axis whose Period is not 0. From's boxes do not overlap, and lie within
// the period. Points of To that have no source keep their values.
type Route struct {
	From, To      Array
	Shift, Period [3]int
	// only, if not nil, gives the part of To that passes from one rank to another.
	only func(from, to int) decomp.Box
}

// piece is a box that a route moves from one rank to one rank. The views are of
// this rank's ends, and have no buffer.
type piece struct {
	route          int
	source, target device.View
	// packed is its form in a message: the source's type in the target's order.
	packed device.View
	order  [3]int
}

func (p piece) bytes() int { return decomp.Whole(p.packed.Shape).Count() * p.packed.Type.Size() }

// message is all the pieces that go one way between this rank and a peer.
type message struct {
	peer   int
	pieces []piece
	// inPlace says that it is one piece, whose memory here has the packed form.
	inPlace       bool
	offset, bytes int // in the scratch, unless it is in place
}

// Plan is one rank's part in a set of routes.
type Plan struct {
	local           []piece
	sends, receives []message
	scratchBytes    int
}

// New plans a rank's part. Every rank gives the same routes.
func New(rank int, routes ...Route) *Plan {
	p, ranks := &Plan{}, 0
	for _, route := range routes {
		ranks = max(ranks, len(route.From.Boxes))
	}
	between := func(from, to int) (pieces []piece) {
		for i := range routes {
			pieces = routes[i].appendPieces(pieces, i, from, to)
		}
		return pieces
	}
	p.local = between(rank, rank)
	for peer := range ranks {
		if peer == rank {
			continue
		}
		if pieces := between(rank, peer); pieces != nil {
			p.sends = append(p.sends, message{peer: peer, pieces: pieces})
		}
		if pieces := between(peer, rank); pieces != nil {
			p.receives = append(p.receives, message{peer: peer, pieces: pieces})
		}
	}
	p.layOut(p.sends, func(p *piece) device.View { return p.source })
	p.layOut(p.receives, func(p *piece) device.View { return p.target })
	return p
}

// ScratchBytes is the work space that running the plan needs.
func (p *Plan) ScratchBytes() int { return p.scratchBytes }

// appendPieces adds what one rank gives another: a box for each lap of the periods.
func (r *Route) appendPieces(pieces []piece, index, from, to int) []piece {
	held, wanted := &r.From.Boxes[from], &r.To.Boxes[to]
	var along [3]laps
	for axis := 2; axis >= 0; axis-- {
		if along[axis] = r.laps(axis, held, wanted); along[axis].first > along[axis].last {
			return pieces
		}
	}
	if held.Empty() || wanted.Empty() {
		return pieces
	}
	for z := along[2].first; z <= along[2].last; z += along[2].step {
		for y := along[1].first; y <= along[1].last; y += along[1].step {
			for x := along[0].first; x <= along[0].last; x += along[0].step {
				image := held.Moved([3]int{x, y, z})
				box := image.Intersect(*wanted)
				if r.only != nil {
					box = box.Intersect(r.only(from, to))
				}
				if box.Empty() {
					continue
				}
				order := r.To.Format.Order
				pieces = append(pieces, piece{
					route: index, order: order,
					source: r.From.View(from).Part(box.Within(image)),
					target: r.To.View(to).Part(box.Within(*wanted)),
					packed: device.View{Array: device.Ordered(r.From.Type, box.Shape(), order), Shape: box.Shape()},
				})
			}
		}
	}
	return pieces
}

// laps is the moves along an axis after which one box meets another. There are none if first is past last.
type laps struct{ first, last, step int }

func (r *Route) laps(axis int, held, wanted *decomp.Box) laps {
	least, most := wanted.Lo[axis]-held.Hi[axis]+1, wanted.Hi[axis]-held.Lo[axis]-1
	shift, period := r.Shift[axis], r.Period[axis]
	if period == 0 {
		return laps{max(least, shift), min(most, shift), 1}
	}
	return laps{least + ((shift%period-least)%period+period)%period, most, period}
}

// layOut places the pieces of some messages. here picks a piece's end on this rank.
func (p *Plan) layOut(messages []message, here func(*piece) device.View) {
	for i := range messages {
		m := &messages[i]
		m.offset = p.scratchBytes
		// The widest elements go first, so that all are aligned without gaps.
		slices.SortStableFunc(m.pieces, func(a, b piece) int { return b.packed.Type.Size() - a.packed.Type.Size() })
		for i := range m.pieces {
			piece := &m.pieces[i]
			piece.packed.Offset = m.bytes / piece.packed.Type.Size()
			m.bytes += piece.bytes()
		}
		first := &m.pieces[0]
		_, contiguous := here(first).Contiguous(first.order)
		if m.inPlace = len(m.pieces) == 1 && contiguous && here(first).Type == first.packed.Type; !m.inPlace {
			p.scratchBytes += device.Aligned(m.bytes)
		}
	}
}
