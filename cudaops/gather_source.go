package cudaops

import (
	_ "embed"
	"fmt"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/mesh"
)

//go:embed gather.cu
var gatherText string

//go:embed resample.cu
var resampleText string

//go:embed lookup.cu
var lookupText string

const (
	pointsInBlock = 8
	// Points are sorted into so many bins of a block, whose strips have binsInStrip along y.
	binsX, binsY, binsZ, binsInStrip = 16, 32, 64, 4
	scanThreads                      = 1024
)

// interpolationSource has the kernels of gathers, resampling and lookups.
func interpolationSource() string {
	return fmt.Sprintf(`#define WIDTH %d
#define NODE_TOLERANCE %v
#define POINTS %d
#define SOURCES %d
#define BINS_X %d
#define BINS_Y %d
#define BINS_Z %d
#define STRIP %d
#define SCAN_THREADS %d
#line 1
%s`, mesh.StencilWidth, mesh.NodeTolerance, pointsInBlock, device.MostGathered, binsX, binsY, binsZ, binsInStrip, scanThreads, gatherText+resampleText+lookupText)
}
