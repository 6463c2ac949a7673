// The kernels of a device.Gatherer. The host defines WIDTH, NODE_TOLERANCE, POINTS, SOURCES,
// BINS_X, BINS_Y, BINS_Z, STRIP and SCAN_THREADS; see gather_source.go.

typedef long long Index;

// Axis is a mesh.Ruler, and how the own block lies along it.
struct Axis {
  double length, cells, firstNode;
  const double* shares;
  Index nodes, width, wraps;
  Index lo, hi;
  Index near, far;  // node n of the block lies n%32*near + n/32*far elements in
};
struct Block { Index lo[3], hi[3]; };
struct __align__(16) Entry { double place[3]; Index point; };

// These are the Ruler's methods.

__device__ __forceinline__ double gapAfter(const Axis& a, int node) {
  if (node > a.nodes - 2) node--;
  return a.shares[node + 1] - a.shares[node];
}

__device__ __forceinline__ double placeOf(const Axis& a, double position) {
  double share = position / a.length;
  if (!isfinite(share)) return share - share;
  if (a.wraps) share -= floor(share);
  else share = share < 0 ? 0 : share > 1 ? 1 : share;
  double place = share * a.cells - a.firstNode;
  if (a.shares) {
    int below = 0;
    for (int above = (int)a.nodes - 1; above - below > 1;) {
      const int middle = (below + above) / 2;
      if (a.shares[middle] < share) below = middle;
      else above = middle;
    }
    place = below + (share - a.shares[below]) / gapAfter(a, below);
  }
  const double node = floor(place + 0.5);
  return fabs(place - node) <= NODE_TOLERANCE * a.cells ? node : place;
}

__device__ __forceinline__ int firstOf(const Axis& a, double place) {
  if (a.nodes == 1 || !isfinite(place)) return 0;
  const int first = (int)floor(place) - (int)(a.width - 1) / 2, last = (int)(a.nodes - a.width);
  return a.wraps ? first : first < 0 ? 0 : first > last ? last : first;
}

__device__ __forceinline__ double weightOf(const Axis& a, double place, int first, int m) {
  const bool isUneven = a.shares && isfinite(place);
  double at = place - first, own = m;
  if (isUneven) {
    const int below = place < 0 ? 0 : place > a.nodes - 1 ? (int)a.nodes - 1 : (int)place;
    at = a.shares[below] + (place - below) * gapAfter(a, below), own = a.shares[first + m];
  }
  double above = 1 + 0 * at, below = 1;
#pragma unroll
  for (int other = 0; other < WIDTH; other++) {
    if (other == m || other >= a.width) continue;
    const double node = isUneven ? a.shares[first + other] : other;
    above *= at - node, below *= own - node;
  }
  return above / below;
}

__device__ __forceinline__ int nodeOf(const Axis& a, int node) {
  const int nodes = (int)a.nodes;
  while (node < 0) node += nodes;
  while (node >= nodes) node -= nodes;
  return node;
}

// offsetOf returns the elements to node m of a stencil along an axis, or -1 if the own block lacks that node.
__device__ __forceinline__ Index offsetOf(const Axis& a, int first, int m) {
  const int node = nodeOf(a, first + m), inside = node - (int)a.lo;
  return m < a.width && inside >= 0 && node < a.hi ? (inside & 31) * a.near + (inside >> 5) * a.far : -1;
}

template <class T> __device__ __forceinline__ T pick(int n, T first, T second, T third) {
  return n == 0 ? first : n == 1 ? second : third;
}

// gather sets, for each point p and source s, over the nodes of p's stencil in the own block:
//     values[s][p] = sum of wx[i] wy[j] wz[k] sources[s][i, j, k]
// A block takes POINTS points, in the order of sorted if that is given. Each has a thread for
// every i and j, so that a row is one request, and few points' stencils fill the cache at once.
// Words moved per point and source: 216 from the cache, and from memory each value about once if sorted.
template <class Real>
__device__ __forceinline__ void gather(const Axis* axes, Index points, const Entry* sorted,
                                       const double* x, const double* y, const double* z, Index positionStep,
                                       int sources, const Real* s0, const Real* s1, const Real* s2, Index sourcePitch,
                                       double* v0, double* v1, double* v2, Index valueStep, Index valuePitch) {
  constexpr int TEAM = WIDTH * WIDTH;
  __shared__ double weights[POINTS][3][WIDTH];
  __shared__ Index offsets[POINTS][3][WIDTH];  // negative outside the block
  __shared__ double parts[POINTS * SOURCES][TEAM + 1];
  __shared__ Index numbers[POINTS];
  const int thread = threadIdx.x;
  const Index firstEntry = 1ll * blockIdx.x * POINTS;

  if (thread < POINTS * 3 * WIDTH) {
    const int m = thread % WIDTH, axis = thread / WIDTH % 3, p = thread / (3 * WIDTH);
    const Index entry = firstEntry + p < points ? firstEntry + p : points - 1;
    const Axis& a = axes[axis];
    if (axis == 0 && m == 0) numbers[p] = sorted ? sorted[entry].point : entry;
    const double place = sorted ? sorted[entry].place[axis] : placeOf(a, pick(axis, x, y, z)[entry * positionStep]);
    const int first = firstOf(a, place);
    weights[p][axis][m] = m < a.width ? weightOf(a, place, first, m) : 0;
    offsets[p][axis][m] = offsetOf(a, first, m);
  }
  __syncthreads();

  const int p = thread / TEAM, lane = thread % TEAM, i = lane % WIDTH, j = lane / WIDTH;
  const bool isHeld = (offsets[p][0][i] | offsets[p][1][j]) >= 0;
  const Index line = offsets[p][0][i] + offsets[p][1][j] + blockIdx.y * sourcePitch;
  Real read[SOURCES][WIDTH];
#pragma unroll
  for (int k = 0; k < WIDTH; k++) {
    const Index plane = offsets[p][2][k];
#pragma unroll
    for (int s = 0; s < SOURCES; s++) read[s][k] = isHeld && plane >= 0 && s < sources ? pick(s, s0, s1, s2)[line + plane] : 0;
  }
  const double across = weights[p][0][i] * weights[p][1][j];
#pragma unroll
  for (int s = 0; s < SOURCES; s++) {
    double sum = 0;
#pragma unroll
    for (int k = 0; k < WIDTH; k++) sum += weights[p][2][k] * read[s][k];
    parts[p * SOURCES + s][lane] = across * sum;
  }
  __syncthreads();

  const int own = thread / SOURCES, s = thread % SOURCES;
  if (own < POINTS && s < sources && firstEntry + own < points) {
    double sum = 0;
#pragma unroll
    for (int row = 0; row < TEAM; row += WIDTH) {
      double ofRow = 0;
#pragma unroll
      for (int n = 0; n < WIDTH; n++) ofRow += parts[thread][row + n];
      sum += ofRow;
    }
    pick(s, v0, v1, v2)[numbers[own] * valueStep + blockIdx.y * valuePitch] = sum;
  }
}

extern "C" __global__ void __launch_bounds__(POINTS * WIDTH * WIDTH)
gather_float64(const Axis* axes, Index points, const Entry* sorted, const double* x, const double* y, const double* z, Index positionStep,
               Index sources, const double* s0, const double* s1, const double* s2, Index sourcePitch,
               double* v0, double* v1, double* v2, Index valueStep, Index valuePitch) {
  gather(axes, points, sorted, x, y, z, positionStep, (int)sources, s0, s1, s2, sourcePitch, v0, v1, v2, valueStep, valuePitch);
}

extern "C" __global__ void __launch_bounds__(POINTS * WIDTH * WIDTH)
gather_float32(const Axis* axes, Index points, const Entry* sorted, const double* x, const double* y, const double* z, Index positionStep,
               Index sources, const float* s0, const float* s1, const float* s2, Index sourcePitch,
               double* v0, double* v1, double* v2, Index valueStep, Index valuePitch) {
  gather(axes, points, sorted, x, y, z, positionStep, (int)sources, s0, s1, s2, sourcePitch, v0, v1, v2, valueStep, valuePitch);
}

// scatter is gather's transpose, with a thread for each point, i and j:
//     targets[s][i, j, k] += wx[i] wy[j] wz[k] values[s][p]
template <class Real>
__device__ __forceinline__ void scatter(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index positionStep,
                                        int targets, Real* t0, Real* t1, Real* t2, const double* v0, const double* v1, const double* v2, Index valueStep) {
  const Index thread = 1ll * blockIdx.x * blockDim.x + threadIdx.x, p = thread / (WIDTH * WIDTH);
  if (p >= points) return;
  Index line = 0;
  double across = 1;
  for (int axis = 0; axis < 2; axis++) {
    const double place = placeOf(axes[axis], pick(axis, x, y, z)[p * positionStep]);
    const int first = firstOf(axes[axis], place), m = (int)((axis ? thread / WIDTH : thread) % WIDTH);
    const Index offset = offsetOf(axes[axis], first, m);
    if (offset < 0) return;
    line += offset, across *= weightOf(axes[axis], place, first, m);
  }
  const double place = placeOf(axes[2], z[p * positionStep]);
  const int first = firstOf(axes[2], place);
  for (int k = 0; k < WIDTH; k++) {
    const Index plane = offsetOf(axes[2], first, k);
    if (plane < 0) continue;
    const double weight = across * weightOf(axes[2], place, first, k);
    for (int s = 0; s < targets; s++) atomicAdd(&pick(s, t0, t1, t2)[line + plane], (Real)(weight * pick(s, v0, v1, v2)[p * valueStep]));
  }
}

extern "C" __global__ void scatter_float64(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index positionStep,
                                           Index targets, double* t0, double* t1, double* t2, const double* v0, const double* v1, const double* v2, Index valueStep) {
  scatter(axes, points, x, y, z, positionStep, (int)targets, t0, t1, t2, v0, v1, v2, valueStep);
}

extern "C" __global__ void scatter_float32(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index positionStep,
                                           Index targets, float* t0, float* t1, float* t2, const double* v0, const double* v1, const double* v2, Index valueStep) {
  scatter(axes, points, x, y, z, positionStep, (int)targets, t0, t1, t2, v0, v1, v2, valueStep);
}

// tally, scan and arrange sort the points into bins of the own block. The bins run along x,
// then through a strip of y, and then along z, so the rows that two layers share are still cached.

__device__ __forceinline__ int binAlong(const Axis& a, double position, int bins) {
  const double bin = (placeOf(a, position) - a.lo) * bins / (a.hi - a.lo);
  return bin >= bins ? bins - 1 : bin > 0 ? (int)bin : 0;
}

// tally counts the points of each bin, and gives each a ticket: its bin, and its place there.
extern "C" __global__ void tally(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index step,
                                 unsigned* bins, Index* tickets) {
  const Index p = 1ll * blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= points) return;
  const int i = binAlong(axes[0], x[p * step], BINS_X), j = binAlong(axes[1], y[p * step], BINS_Y), k = binAlong(axes[2], z[p * step], BINS_Z);
  const int bin = ((j / STRIP * BINS_Z + k) * STRIP + j % STRIP) * BINS_X + i;
  tickets[p] = (Index)bin << 32 | atomicAdd(&bins[bin], 1u);
}

// scan turns the counts into the bins' first entries. It is one block.
extern "C" __global__ void __launch_bounds__(SCAN_THREADS) scan(unsigned* bins) {
  constexpr int EACH = BINS_X * BINS_Y * BINS_Z / SCAN_THREADS;
  __shared__ unsigned totals[2][SCAN_THREADS];
  const int thread = threadIdx.x;
  unsigned* own = bins + thread * EACH;
  unsigned counts[EACH], total = 0;
#pragma unroll
  for (int n = 0; n < EACH; n++) total += counts[n] = own[n];
  unsigned upTo = total;
  for (int reach = 1, turn = 0; reach < SCAN_THREADS; reach *= 2, turn ^= 1) {
    totals[turn][thread] = upTo;
    __syncthreads();
    if (thread >= reach) upTo += totals[turn][thread - reach];
  }
  unsigned next = upTo - total;
#pragma unroll
  for (int n = 0; n < EACH; n++) own[n] = next, next += counts[n];
}

// arrange puts each point where its ticket says.
extern "C" __global__ void arrange(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index step,
                                   const unsigned* bins, const Index* tickets, Entry* sorted) {
  const Index p = 1ll * blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= points) return;
  const Index ticket = tickets[p];
  sorted[bins[ticket >> 32] + (unsigned)ticket] = {{placeOf(axes[0], x[p * step]), placeOf(axes[1], y[p * step]), placeOf(axes[2], z[p * step])}, p};
}

__device__ __forceinline__ bool reaches(const Axis& a, int first, Index lo, Index hi) {
  for (int m = 0; m < a.width; m++) {
    const int node = nodeOf(a, first + m);
    if (node >= lo && node < hi) return true;
  }
  return false;
}

// route is the Gatherer's Route, with a thread for each point.
extern "C" __global__ void route(const Axis* axes, Index points, const double* x, const double* y, const double* z, Index step,
                                 Index blockCount, unsigned* counts, unsigned* numbers, double* routed) {
  const Index p = 1ll * blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= points) return;
  const Block* blocks = (const Block*)(axes + 3);
  const double position[3] = {x[p * step], y[p * step], z[p * step]};
  int first[3];
#pragma unroll
  for (int axis = 0; axis < 3; axis++) first[axis] = firstOf(axes[axis], placeOf(axes[axis], position[axis]));
  for (int b = 0; b < blockCount; b++) {
    bool isReached = true;
#pragma unroll
    for (int axis = 2; axis >= 0; axis--) isReached = isReached && reaches(axes[axis], first[axis], blocks[b].lo[axis], blocks[b].hi[axis]);
    if (!isReached) continue;
    const Index entry = atomicAdd(&counts[b], 1u);
    if (!numbers) continue;
    numbers[entry] = (unsigned)p;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) routed[3 * entry + axis] = position[axis];
  }
}

// collect is the Gatherer's Collect and its Pick, with a thread for each value:
//     to[c][numbers[e]] (+)= from[c][e],   or if it picks,   to[c][e] = from[c][numbers[e]]
extern "C" __global__ void collect(Index entries, Index columns, const unsigned* numbers, Index add, Index picks,
                                   const double* f0, const double* f1, const double* f2, Index fromStep, Index fromPitch,
                                   double* t0, double* t1, double* t2, Index toStep, Index toPitch) {
  const Index value = 1ll * blockIdx.x * blockDim.x + threadIdx.x, entry = value / columns;
  if (entry >= entries) return;
  const int c = (int)(value % columns);
  const Index point = numbers[entry];
  double& to = pick(c, t0, t1, t2)[(picks ? entry : point) * toStep + blockIdx.y * toPitch];
  const double from = pick(c, f0, f1, f2)[(picks ? point : entry) * fromStep + blockIdx.y * fromPitch];
  to = add ? to + from : from;
}
