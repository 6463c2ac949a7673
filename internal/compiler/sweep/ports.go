package sweep

import (
	"encoding/binary"
	"slices"

	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/once"
)

// Exchange is what a rank sends and receives to fill a pass's ports.
//
// Every value in a port, halo or carry, is a weighted sum of an operand along
// the line. Each rank sums the rows that it holds, so one round of messages is
// enough, however thin the blocks are. Places count elements of the pass's type
// in the work space of the shares.
type Exchange struct {
	Elements        int
	Sends, Receives []Transfer
}

// Transfer is one message.
type Transfer struct{ Peer, Offset, Count int }

// wiring connects the ports of a pass. Each rank solves its box of blocks, and sums edges
// over its box of owners, which is the same or empty.
type wiring struct {
	*edges
	blocks, owners []decomp.Box

	lines once.Map[decomp.Box, line] // by cross-section
	// patterns has the connections of each kind of line.
	patterns once.Map[string, *once.Map[int, connection]]
	pieces   once.Map[rows, *piece]
}

// line is the ranks whose blocks meet a cross-section, in order.
type line struct {
	ranks []int
	// connections are by place among the ranks, and so serve all lines whose blocks lie alike.
	connections *once.Map[int, connection]
}

// connection has places in a line for peers.
type connection struct {
	ports *device.Ports
	Exchange
}

// piece is the rows that some blocks have of their lines.
type piece struct {
	ports  []port
	shares once.Map[rows, []portShare] // by the sender's rows
}

// portShare is a share that has no lines and no place yet.
type portShare struct {
	port int
	device.EdgeSum
}

// connect returns a rank's ports, and the messages that fill them.
func (w *wiring) connect(rank int) (*device.Ports, Exchange) {
	l := w.lineThrough(w.blocks[rank])
	place, _ := slices.BinarySearch(l.ranks, rank)
	c := l.connections.Get(place, func() connection { return w.connectAmong(l.ranks, rank) })
	toRanks := func(transfers []Transfer) []Transfer {
		transfers = slices.Clone(transfers)
		for i, t := range transfers {
			transfers[i].Peer = l.ranks[t.Peer]
		}
		return transfers
	}
	return c.ports, Exchange{Elements: c.Elements, Sends: toRanks(c.Sends), Receives: toRanks(c.Receives)}
}

func (w *wiring) lineThrough(block decomp.Box) line {
	axis := w.pass.Axis
	return w.lines.Get(block.WithRange(axis, 0, 0), func() (l line) {
		var pattern []byte // all that connectAmong reads of the ranks
		for rank := range w.blocks {
			other := &w.blocks[rank]
			if !sharesLines(axis, &block, other) || other.Empty() {
				continue
			}
			l.ranks = append(l.ranks, rank)
			lo, size := rectangle(axis, block, *other)
			for _, n := range []int{other.Lo[axis], other.Hi[axis], lo[0], lo[1], size[0], size[1], w.owners[rank].Count()} {
				pattern = binary.AppendVarint(pattern, int64(n))
			}
		}
		l.connections = w.patterns.Get(string(pattern), func() *once.Map[int, connection] { return &once.Map[int, connection]{} })
		return l
	})
}

func (w *wiring) connectAmong(line []int, rank int) connection {
	block, ports, x := w.blocks[rank], *w.pass.Ports, Exchange{}
	mine := w.pieceOf(block)
	ports.Tiles, ports.Shares = len(mine.ports)/2, make([][]device.Share, len(mine.ports))

	// reserve makes room for some shares, on the lines that cross another box.
	reserve := func(shares []portShare, other decomp.Box, visit func(portShare)) {
		lo, size := rectangle(w.pass.Axis, block, other)
		for _, share := range shares {
			share.Lo, share.Size, share.Offset = lo, size, x.Elements
			x.Elements += share.Elements()
			visit(share)
		}
	}
	compute := func(share portShare) { ports.Sums = append(ports.Sums, share.EdgeSum) }
	read := func(share portShare) { ports.Shares[share.port] = append(ports.Shares[share.port], share.Share) }

	if held := w.rowsOf(block); !w.owners[rank].Empty() {
		var far []port
		ports.Near, far = w.splitNear(mine.ports, held)
		reserve(sharesOf(far, held), block, func(share portShare) {
			compute(share)
			read(share)
		})
	}
	for place, peer := range line {
		other := w.blocks[peer]
		if peer == rank || !withinReach(w.pass, block, other) {
			continue
		}
		start := x.Elements
		reserve(w.sharesIn(w.pieceOf(other), rank), other, compute)
		x.Sends = x.appendTransfer(x.Sends, place, start)
		start = x.Elements
		reserve(w.sharesIn(mine, peer), other, read)
		x.Receives = x.appendTransfer(x.Receives, place, start)
	}
	return connection{&ports, x}
}

func (w *wiring) pieceOf(block decomp.Box) *piece {
	held := w.rowsOf(block)
	return w.pieces.Get(held, func() *piece { return &piece{ports: w.portsOf(held)} })
}

// sharesIn returns those that another rank has in a piece's ports.
func (w *wiring) sharesIn(p *piece, sender int) []portShare {
	if w.owners[sender].Empty() {
		return nil
	}
	held := w.rowsOf(w.owners[sender])
	return p.shares.Get(held, func() []portShare { return sharesOf(p.ports, held) })
}

func sharesOf(ports []port, held rows) (shares []portShare) {
	for i, p := range ports {
		if sum := p.sum(held); len(sum.Slots) > 0 {
			shares = append(shares, portShare{i, sum})
		}
	}
	return shares
}

// sharesLines reports whether some line along an axis may cross both boxes.
func sharesLines(axis int, a, b *decomp.Box) bool {
	u, v := decomp.Across(axis)
	return a.Lo[u] < b.Hi[u] && b.Lo[u] < a.Hi[u] && a.Lo[v] < b.Hi[v] && b.Lo[v] < a.Hi[v]
}

// withinReach reports whether two blocks may have terms in each other's ports.
func withinReach(pass *device.Pass, a, b decomp.Box) bool {
	axis, n := pass.Axis, pass.Global[pass.Axis]
	gap := min(max(a.Lo[axis]-b.Hi[axis], b.Lo[axis]-a.Hi[axis]), n+a.Lo[axis]-b.Hi[axis], n+b.Lo[axis]-a.Hi[axis])
	return slices.ContainsFunc(pass.Operators, func(t *compact.Table) bool { return gap <= t.Reach()+compact.MaxOffset })
}

// appendTransfer makes a message of the elements reserved since start, if any.
func (x *Exchange) appendTransfer(list []Transfer, peer, start int) []Transfer {
	if x.Elements == start {
		return list
	}
	return append(list, Transfer{peer, start, x.Elements - start})
}

// rectangle returns the lines along an axis that cross two boxes with points, counted from
// the corner of the first.
func rectangle(axis int, box, other decomp.Box) (lo, size [2]int) {
	a, b := decomp.Across(axis)
	both := box.Intersect(other).Within(box)
	return [2]int{both.Lo[a], both.Lo[b]}, [2]int{both.Shape()[a], both.Shape()[b]}
}
