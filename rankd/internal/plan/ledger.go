package plan

import (
	"errors"
	"slices"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/model"
	"github.com/rankd/rankd/internal/once"
	"github.com/rankd/rankd/internal/wire"
	"github.com/rankd/rankd/mpibridge"
)

// ledger records what a rank's hollow device and communicator are given.
type ledger struct {
	keepsScalars   bool // whether a scalar that a run sets can be read back
	countsLaunches bool // whether passes are tiled, which is slow, to count their kernels

	launches   int // of kernels and copies on a GPU
	movedBytes float64
	rounds     []model.Round
	// overlapping says that the last round is open, and has work beside it.
	overlapping bool
}

func (l *ledger) add(launches, movedBytes int) error {
	l.launches += launches
	l.movedBytes += float64(movedBytes)
	return nil
}

// Overlap puts all the exchange's messages in one round.
func (l *ledger) Overlap(work, exchange func() error) error {
	before := l.movedBytes
	err := work()
	l.rounds, l.overlapping = append(l.rounds, model.Round{BesideBytes: l.movedBytes - before}), true
	defer func() { l.overlapping = false }()
	return errors.Join(err, exchange())
}

// passBytes is the memory traffic of a pass.
func passBytes(pass *device.Pass) (bytes int) {
	for i, array := range pass.Arrays {
		size := array.Type.Size()
		for axis, stride := range array.Stride {
			if stride != 0 {
				size *= pass.Shape[axis]
			}
		}
		if slices.Contains(pass.Nodes, expr.Node{Op: expr.Load, Ref: i}) {
			bytes += size
		}
		switch stored := slices.IndexFunc(pass.Stores, func(s device.Store) bool { return s.Array == i }); {
		case stored >= 0 && pass.Stores[stored].Add:
			bytes += 2 * size
		case stored >= 0:
			bytes += size
		}
	}
	return bytes
}

// loneRank is the communicator of one rank of a job whose other ranks are not there.
type loneRank struct {
	rank, size int
	nodes      decomp.Nodes
	ledger     *ledger
	// gathered keeps the answer to each list of values, as a hollow device gives the same few again and again.
	gathered *once.Map[string, [][]float64]
}

func newLoneRank(size int, nodes decomp.Nodes) loneRank {
	return loneRank{size: size, nodes: nodes, gathered: &once.Map[string, [][]float64]{}}
}

func (r loneRank) Rank() int           { return r.rank }
func (r loneRank) Size() int           { return r.size }
func (r loneRank) Nodes() decomp.Nodes { return r.nodes }
func (loneRank) Disconnect()           {}
func (loneRank) Abort(error)           {}

func (r loneRank) Connect(device.Device) ([]mpibridge.Transport, error) {
	return []mpibridge.Transport{{Name: "none", Exchanger: r}}, nil
}

func (r loneRank) Exchange(_ device.Device, sends, receives []mpibridge.Message) error {
	if !r.ledger.overlapping {
		r.ledger.rounds = append(r.ledger.rounds, model.Round{})
	}
	round := &r.ledger.rounds[len(r.ledger.rounds)-1]
	for _, m := range sends {
		round.Sent.Add(m.Span.Bytes, r.nodes.Apart(r.rank, m.Peer))
	}
	for _, m := range receives {
		round.Received.Add(m.Span.Bytes, r.nodes.Apart(r.rank, m.Peer))
	}
	return nil
}

func (r loneRank) AllGather(values []float64) ([][]float64, error) {
	return r.gathered.Get(string(wire.Bytes(values)), func() [][]float64 {
		return slices.Repeat([][]float64{slices.Clone(values)}, r.size)
	}), nil
}
