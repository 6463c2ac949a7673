package plan

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/rankd/rankd/cudaops/kernelgen"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
)

// hollowDevice has endless memory that holds nothing, and does no arithmetic.
type hollowDevice struct {
	info device.Info
	*ledger
}

type hollowBuffer struct {
	bytes int
	// scalars holds, by offset, those that were written singly, as a run's conditions are.
	scalars map[int][]byte
}

func (b *hollowBuffer) Bytes() int { return b.bytes }

func (d hollowDevice) Info() device.Info     { return d.info }
func (hollowDevice) Available() (int, error) { return math.MaxInt / 2, nil }
func (hollowDevice) Alloc(bytes int) (device.Buffer, error) {
	return &hollowBuffer{bytes, map[int][]byte{}}, nil
}
func (hollowDevice) Free(device.Buffer)              {}
func (d hollowDevice) Zero(dst device.Span) error    { return d.add(1, dst.Bytes) }
func (d hollowDevice) Copy(dst, _ device.Span) error { return d.add(1, 2*dst.Bytes) }
func (hollowDevice) Sync() error                     { return nil }
func (hollowDevice) Close() error                    { return nil }

func (d hollowDevice) Write(dst device.Span, src []byte) error {
	const scalarBytes = 8
	if b := dst.Buffer.(*hollowBuffer); d.keepsScalars && dst.Bytes == scalarBytes {
		b.scalars[dst.Offset] = slices.Clone(src)
	} else {
		clear(b.scalars)
	}
	return nil
}

func (hollowDevice) Read(dst []byte, src device.Span) error {
	for offset, value := range src.Buffer.(*hollowBuffer).scalars {
		if at := offset - src.Offset; at >= 0 && at < src.Bytes {
			copy(dst[at:], value)
		}
	}
	return nil
}

func (d hollowDevice) CopyView(dst, src device.View, _ bool) error {
	return d.add(1, decomp.Whole(dst.Shape).Count()*(dst.Type.Size()+src.Type.Size()))
}

func (d hollowDevice) Compile(pass *device.Pass) (device.Kernel, error) {
	w := hollowWork{ledger: d.ledger, movedBytes: passBytes(pass)}
	if d.countsLaunches {
		w.kernels = kernelgen.Launches(pass)
	}
	return w, nil
}

func (hollowDevice) PlanHistogram(device.Type) (device.Histogram, error) {
	return nil, errors.ErrUnsupported
}

// PlanFFT allows cuFFT, which only a GPU can ask, as much work space as a real transform's data.
func (d hollowDevice) PlanFFT(t device.Transform) (device.FFT, error) {
	w := hollowWork{ledger: d.ledger}
	for _, n := range t.Shape[t.First : t.Last+1] {
		w.kernels += min(n-1, 1)
	}
	bytes := decomp.Whole(t.Shape).Count() * t.Type.Size()
	if !t.Real {
		bytes *= 2
	} else if d.info.Kind == cudaKind {
		w.workBytes = bytes
	}
	w.movedBytes = 2 * bytes * w.kernels
	return w, nil
}

// PlanBanded allows a GPU two factors for each unknown of a system that is not diagonal.
func (d hollowDevice) PlanBanded(b *device.Banded) (device.BandSolver, error) {
	w := hollowWork{ledger: d.ledger, kernels: 1, movedBytes: 4 * b.Lines * len(b.Rows) * b.Type.Size()}
	if d.info.Kind == cudaKind && b.Gap > 0 {
		w.workBytes = 2 * len(b.Weights) * len(b.Rows) * b.Type.Size()
	}
	return w, nil
}

// TransformsLines answers for a GPU with the shared memory of an H100.
func (d hollowDevice) TransformsLines(lines device.Lines) bool {
	const sharedBytes = 227 << 10
	return d.info.Kind == cudaKind && kernelgen.TransformsLines(lines, sharedBytes)
}

func (d hollowDevice) PlanModes(_ context.Context, m *device.LineModes) func() (device.ModePlan, error) {
	w := hollowWork{ledger: d.ledger, kernels: 1, movedBytes: (len(m.Factors) + 1) * decomp.Whole(m.Shape).Count() * m.Type.Size()}
	return func() (device.ModePlan, error) { return w, nil }
}

// hollowWork is a kernel, a transform and a band solver.
type hollowWork struct {
	*ledger
	kernels, movedBytes int // of a call
	workBytes           int
}

func (w hollowWork) WorkBytes() int                              { return w.workBytes }
func (w hollowWork) SumEdges([]device.Buffer, device.Span) error { return w.add(1, 0) }
func (w hollowWork) Run(_ []device.Buffer, _, _ device.Span) error {
	return w.add(w.kernels, w.movedBytes)
}
func (w hollowWork) Forward(_, _, _ device.Span) error { return w.add(w.kernels, w.movedBytes) }
func (w hollowWork) Inverse(_, _, _ device.Span) error { return w.add(w.kernels, w.movedBytes) }
func (w hollowWork) Solve(_, _ device.Span) error      { return w.add(w.kernels, w.movedBytes) }
func (w hollowWork) ToModes([]device.Span) error       { return w.add(w.kernels, w.movedBytes) }
func (w hollowWork) FromModes([]device.Span) error     { return w.add(w.kernels, w.movedBytes) }
func (w hollowWork) SolveModes(device.Span) error      { return w.add(w.kernels, w.movedBytes) }
func (hollowWork) Close()                              {}
