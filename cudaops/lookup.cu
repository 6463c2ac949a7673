// lookup is a device.TableReader's Look. A block takes a line along x, for the member blockIdx.y.
// Words moved per point: 1 written.

struct Lookup {
  Index shape[3], nodes[3], slots[12];
  double periods[3], beyond;
  // The coordinates along x, y and z follow.
};

__device__ __forceinline__ double between(double low, double high, double share) { return low + share * (high - low); }

// tableValue takes a place in nodes from the table's middle.
__device__ __forceinline__ double tableValue(const float* table, const int* nodes, const double* place, double beyond) {
  double shares[3];
  int steps[3], first = 0, stride = 1;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    if (place[axis] != place[axis]) return place[axis];
    if (2 * fabs(place[axis]) > nodes[axis]) return beyond;
    const double last = nodes[axis] - 1, node = place[axis] + last / 2, at = node < 0 ? 0 : node > last ? last : node;
    shares[axis] = at - floor(at), steps[axis] = at < last ? stride : 0;
    first += (int)at * stride, stride *= nodes[axis];
  }
  double lines[4];
#pragma unroll
  for (int n = 0; n < 4; n++) {
    const float* line = table + first + n % 2 * steps[1] + n / 2 * steps[2];
    lines[n] = between(line[0], line[steps[0]], shares[0]);
  }
  return between(between(lines[0], lines[1], shares[1]), between(lines[2], lines[3], shares[1]), shares[2]);
}

__device__ __forceinline__ double shorterWay(double way, double period) { return period > 0 ? way - period * floor(way / period + 0.5) : way; }

template <class Real>
__device__ __forceinline__ void lookup(const Lookup& l, const float* table, const double* scalars, Real* dst) {
  const int nx = (int)l.shape[0], ny = (int)l.shape[1], nodes[3] = {(int)l.nodes[0], (int)l.nodes[1], (int)l.nodes[2]};
  const double *xs = (const double*)(&l + 1), period = l.periods[0], beyond = l.beyond;
  double map[12];
#pragma unroll
  for (int n = 0; n < 12; n++) map[n] = scalars[l.slots[n]];
  const double y = shorterWay(xs[nx + blockIdx.x % ny] - map[1], l.periods[1]), z = shorterWay(xs[nx + ny + blockIdx.x / ny] - map[2], l.periods[2]);
  for (int i = threadIdx.x; i < nx; i += blockDim.x) {
    const double x = shorterWay(xs[i] - map[0], period);
    double place[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) place[axis] = x * map[3 + 3 * axis] + (y * map[4 + 3 * axis] + z * map[5 + 3 * axis]);
    dst[1ll * blockIdx.x * nx + i] = (Real)tableValue(table, nodes, place, beyond);
  }
}

extern "C" __global__ void lookup_float64(const Lookup* l, const float* table, const double* scalars, Index scalarPitch, double* dst, Index pitch) {
  lookup(*l, table, scalars + blockIdx.y * scalarPitch, dst + blockIdx.y * pitch);
}

extern "C" __global__ void lookup_float32(const Lookup* l, const float* table, const double* scalars, Index scalarPitch, float* dst, Index pitch) {
  lookup(*l, table, scalars + blockIdx.y * scalarPitch, dst + blockIdx.y * pitch);
}
