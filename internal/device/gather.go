package device

import (
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// MostGathered is the number of sources that one gather can read.
const MostGathered = 3

// IndexBytes is the size of a count or of a point's number, both of which are uint32.
const IndexBytes = 4

// Interpolator is the part of a Device that takes values between the nodes of a mesh.
type Interpolator interface {
	// PlanGather prepares gathers. The caller does not change them afterwards.
	PlanGather(*Gathering) (Gatherer, error)
	// PlanResample prepares resamplings of a real type.
	PlanResample(Type) (Resampler, error)
	// PlanLookup prepares lookups. The caller does not change them afterwards.
	PlanLookup(*Lookup) (TableReader, error)
}

// Gathering describes real sources that lie alike, and their blocks on all ranks.
type Gathering struct {
	Rulers [3]mesh.Ruler
	Blocks []decomp.Box // which do not overlap
	Own    int          // the block that this device holds
	// Layout places the points of that block. It has no buffer, and no offset.
	Layout View
}

// Columns holds some float64 values for each of Count points. Value c of point p is element p*Step of Starts[c].
type Columns struct {
	Starts      []Span
	Step, Count int
}

// Interleaved returns the columns of a span that holds the values of one point after another.
func Interleaved(s Span, columns, points int) Columns {
	c, size := Columns{Step: columns, Count: points}, Float64.Size()
	for column := range columns {
		c.Starts = append(c.Starts, s.Slice(column*size, (points*columns-column)*size))
	}
	return c
}

// Part returns the columns of the points from lo up to hi, of which there is at least one.
func (c Columns) Part(lo, hi int) Columns {
	part, skipped := Columns{Step: c.Step, Count: hi - lo}, lo*c.Step*Float64.Size()
	for _, s := range c.Starts {
		part.Starts = append(part.Starts, s.Slice(skipped, s.Bytes-skipped))
	}
	return part
}

// Gatherer is a planned Gathering. Positions have the columns x, y and z.
type Gatherer interface {
	// WorkBytes is the scratch memory with which so many points are gathered fastest.
	WorkBytes(points int) int
	// Gather sets a column of values for each source, to the part of its interpolation
	// that comes from the own block. A point's values do not depend on the other points.
	// The sources and the values may be Copies. work is empty, or has WorkBytes.
	Gather(values Columns, sources []Span, positions Columns, work Span) error
	// Scatter is the transpose of Gather: it adds a column of values to each target's own block.
	Scatter(targets []Span, values, positions Columns) error
	// Route adds to the count of each block the points whose stencils reach it. Unless
	// numbers is empty, each such point also takes the entry that the count stood at: it
	// leaves its number there in numbers, and its interleaved position in routed.
	Route(counts Span, positions Columns, numbers, routed Span) error
	// Collect sets, or with add increases, point numbers[e] of dst from point e of src.
	// The numbers differ. dst and src may be Copies.
	Collect(dst, src Columns, numbers Span, add bool) error
	// Pick sets point e of dst from point numbers[e] of src.
	Pick(dst, src Columns, numbers Span) error
	Close()
}

// StencilValues is the length of a row in a Resampler's table.
const StencilValues = 2 * mesh.StencilWidth

// Resampler interpolates along one axis.
type Resampler interface {
	// Resample sets each point of dst to a weighted sum of points on the same line of src. Neither has
	// Groups. The float64 table has a row for each index of dst along the axis: the weights, then their indices.
	Resample(dst, src View, axis int, table Span) error
	Close()
}

// MapScalars is the size of a Lookup's map: an anchor a, and then each row of a matrix M.
const MapScalars = 12

// Lookup describes a block whose point at x takes the value of a float32 table at M (x - a)
// nodes from the table's middle, by trilinear interpolation.
type Lookup struct {
	Type        Type         // of the block, which is real and dense
	Coordinates [3][]float64 // of its points
	Periods     [3]float64   // within half of which x - a is taken; 0 for none
	Nodes       [3]int
	Beyond      float64         // the value more than half a node outside the table
	Slots       [MapScalars]int // of the map, among some float64 scalars
}

// TableReader is a planned Lookup.
type TableReader interface {
	// Look fills dst, with NaN if the map has one. dst and scalars may be Copies.
	Look(dst, table, scalars Span) error
	Close()
}
