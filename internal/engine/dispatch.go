package engine

import (
	"encoding/binary"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/mpibridge"
)

// dispatcher sorts points into entries for the ranks whose blocks they reach, and exchanges those.
// Its memory lies in the program's scratch.
type dispatcher struct {
	*Engine
	program   *program
	transport mpibridge.Transport
	counts    device.Span
	taken     int // bytes of the scratch
}

func (c *compiler) newDispatcher(of *grid) *dispatcher {
	d := &dispatcher{Engine: c.Engine, program: c.program, transport: of.transport}
	d.counts = d.take(c.comm.Size() * device.IndexBytes)
	return d
}

// take returns a place in the scratch, which has no buffer yet.
func (d *dispatcher) take(bytes int) device.Span {
	place := device.Span{Offset: d.taken, Bytes: bytes}
	d.taken += device.Aligned(bytes)
	d.program.compiler.reserve(d.taken)
	return place
}

func (d *dispatcher) at(place device.Span) device.Span {
	return d.program.scratch.Slice(place.Offset, place.Bytes)
}

// parcel is the entries that one rank has for another.
type parcel struct{ from, to, entries int }

// firsts holds where each rank's entries start in a list, and then the number of all.
type firsts []int

func (f firsts) of(rank int) int { return f[rank+1] - f[rank] }
func (f firsts) all() int        { return f[len(f)-1] }

// parcels returns those of all ranks that are not empty, in the order of their senders.
func (d *dispatcher) parcels(router device.Gatherer, own device.Columns) (parcels []parcel, err error) {
	read := make([]byte, d.counts.Bytes)
	if counts := d.at(d.counts); own.Count > 0 {
		err := inTurn(
			func() error { return d.dev.Zero(counts) },
			func() error { return router.Route(counts, own, device.Span{}, device.Span{}) },
			func() error { return d.dev.Read(read, counts) })
		if err != nil {
			return nil, err
		}
	}
	var mine []float64 // a peer and its count, in turn
	for peer := range d.comm.Size() {
		if count := binary.LittleEndian.Uint32(read[peer*device.IndexBytes:]); count > 0 {
			mine = append(mine, float64(peer), float64(count))
		}
	}
	all, err := d.comm.AllGather(mine)
	for rank, pairs := range all {
		for ; len(pairs) > 0; pairs = pairs[2:] {
			parcels = append(parcels, parcel{rank, int(pairs[0]), int(pairs[1])})
		}
	}
	return parcels, err
}

// ownLists lays out what this rank sends and gets of some parcels.
func (d *dispatcher) ownLists(parcels []parcel) (out, incoming firsts) {
	out, incoming = make(firsts, d.comm.Size()+1), make(firsts, d.comm.Size()+1)
	for _, p := range parcels {
		if p.from == d.rank {
			out[p.to+1] += p.entries
		}
		if p.to == d.rank {
			incoming[p.from+1] += p.entries
		}
	}
	for peer := range d.comm.Size() {
		out[peer+1] += out[peer]
		incoming[peer+1] += incoming[peer]
	}
	return out, incoming
}

// address writes the number and the position of each entry.
func (d *dispatcher) address(router device.Gatherer, own device.Columns, out firsts, numbers, positions device.Span) error {
	if own.Count == 0 {
		return nil
	}
	var next []byte
	for _, first := range out[:len(out)-1] {
		next = binary.LittleEndian.AppendUint32(next, uint32(first))
	}
	if err := d.dev.Write(d.at(d.counts), next); err != nil {
		return err
	}
	return router.Route(d.at(d.counts), own, numbers, positions)
}

// entriesOf returns the memory of a rank's entries in a list, each of which has some bytes.
func entriesOf(list device.Span, f firsts, rank, bytes int) device.Span {
	return list.Slice(f[rank]*bytes, f.of(rank)*bytes)
}

// exchange moves entries of some float64 values.
func (d *dispatcher) exchange(to device.Span, incoming firsts, from device.Span, out firsts, values int) error {
	var sends, receives []mpibridge.Message
	for peer := range d.comm.Size() {
		source, target := entriesOf(from, out, peer, values*scalarBytes), entriesOf(to, incoming, peer, values*scalarBytes)
		if peer == d.rank && source.Bytes > 0 {
			if err := d.dev.Copy(target, source); err != nil {
				return err
			}
			continue
		}
		if source.Bytes > 0 {
			sends = append(sends, mpibridge.Message{Peer: peer, Span: source})
			d.traffic.SentBytes += source.Bytes
			d.traffic.Messages++
		}
		if target.Bytes > 0 {
			receives = append(receives, mpibridge.Message{Peer: peer, Span: target})
		}
	}
	return d.transport.Exchange(d.dev, sends, receives)
}
