// Package expr is the expression language of sweeps. It parses text into a
// checked, simplified graph; nothing of the text survives in the graph, so a
// device can turn it into source code safely.
package expr

import "math"

// Op is the operation of a node.
type Op uint8

// The operations. Truth values are 1 and 0, and any value but 0 counts as true.
const (
	Const Op = iota // Node.Value
	Load            // the array Node.Ref at this point
	Index           // this point's global index on the axis Node.Ref
	Apply           // the line operator Node.Ref, applied to argument 0
	Noise           // NoiseAt for this point, of component argument 0 and counter argument 1

	Neg
	Abs
	Sqrt
	Exp
	Log
	Sin
	Cos
	Tan
	Tanh
	Floor
	IsFinite

	Add
	Sub
	Mul
	Div
	Pow
	Mod // a - b*floor(a/b)
	Min // NaN if either is
	Max // NaN if either is
	Atan2
	Less
	LessEqual
	Equal
	NotEqual
	And
	Or

	Where // argument 1 where argument 0 is true, else argument 2
)

// Arity returns the number of arguments.
func (op Op) Arity() int {
	switch {
	case op <= Index:
		return 0
	case op == Where:
		return 3
	case op == Noise || op >= Add:
		return 2
	}
	return 1
}

// Arithmetic reports whether the result follows from the arguments alone.
func (op Op) Arithmetic() bool { return op >= Neg }

// Eval defines the arithmetic operations. Unused arguments are ignored.
func (op Op) Eval(a, b, c float64) float64 {
	switch op {
	case Neg:
		return -a
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Pow:
		return math.Pow(a, b)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Less:
		return truth(a < b)
	case LessEqual:
		return truth(a <= b)
	case Equal:
		return truth(a == b)
	case NotEqual:
		return truth(a != b)
	case And:
		return truth(a != 0 && b != 0)
	case Or:
		return truth(a != 0 || b != 0)
	case Where:
		if a != 0 {
			return b
		}
		return c
	}
	if f := op.Function(); f.eval != nil {
		return f.eval(a, b)
	}
	return math.NaN()
}

// Function describes an operation that is called by a name.
type Function struct {
	Name     string
	CUDA     string // a format for the C++ of a call
	Symmetry Symmetry
	eval     func(a, b float64) float64
}

// Symmetry is that of a function of one argument about 0.
type Symmetry int

// The symmetries.
const (
	Asymmetric Symmetry = iota
	Even
	Odd
)

// Function is the one table of functions, which the parser, both devices and the
// inference of parity read. A new one needs a constant above, among those of its arity, and a row here.
func (op Op) Function() Function {
	switch op {
	case Abs:
		return Function{"abs", "fabs(%s)", Even, func(a, _ float64) float64 { return math.Abs(a) }}
	case Sqrt:
		return Function{"sqrt", "sqrt(%s)", Asymmetric, func(a, _ float64) float64 { return math.Sqrt(a) }}
	case Exp:
		return Function{"exp", "exp(%s)", Asymmetric, func(a, _ float64) float64 { return math.Exp(a) }}
	case Log:
		return Function{"log", "log(%s)", Asymmetric, func(a, _ float64) float64 { return math.Log(a) }}
	case Sin:
		return Function{"sin", "sin(%s)", Odd, func(a, _ float64) float64 { return math.Sin(a) }}
	case Cos:
		return Function{"cos", "cos(%s)", Even, func(a, _ float64) float64 { return math.Cos(a) }}
	case Tan:
		return Function{"tan", "tan(%s)", Odd, func(a, _ float64) float64 { return math.Tan(a) }}
	case Tanh:
		return Function{"tanh", "tanh(%s)", Odd, func(a, _ float64) float64 { return math.Tanh(a) }}
	case Floor:
		return Function{"floor", "floor(%s)", Asymmetric, func(a, _ float64) float64 { return math.Floor(a) }}
	case IsFinite:
		return Function{"isfinite", "real(isfinite(%s))", Even, func(a, _ float64) float64 { return truth(math.Abs(a) <= math.MaxFloat64) }}
	case Mod:
		return Function{"mod", "modulo(%s, %s)", Asymmetric, func(a, b float64) float64 { return a - b*math.Floor(a/b) }}
	case Min:
		return Function{Name: "min", CUDA: "minimum(%s, %s)"}
	case Max:
		return Function{Name: "max", CUDA: "maximum(%s, %s)"}
	case Atan2:
		return Function{"atan2", "atan2(%s, %s)", Asymmetric, math.Atan2}
	case Where:
		return Function{Name: "where", CUDA: "%s != 0 ? %s : %s"}
	case Noise:
		return Function{Name: "noise"}
	}
	return Function{}
}

// FunctionNamed returns the operation that a built-in function's name stands for.
func FunctionNamed(name string) (Op, bool) {
	for op := Noise; op <= Where; op++ {
		if name != "" && op.Function().Name == name {
			return op, true
		}
	}
	return 0, false
}

// FunctionNames lists the built-in functions.
func FunctionNames() (names []string) {
	for op := Noise; op <= Where; op++ {
		if name := op.Function().Name; name != "" {
			names = append(names, name)
		}
	}
	return names
}

func truth(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// NoiseAt returns SplitMix64 noise in [-1, 1) for the point with the global
// x-fastest index point, out of points. Component and counter are truncated,
// and count as 0 unless they lie in [0, 2^53].
func NoiseAt(point, points uint64, component, counter float64) float64 {
	whole := func(v float64) uint64 {
		if v >= 0 && v <= 1<<53 {
			return uint64(v)
		}
		return 0
	}
	z := (1 + whole(component) + 3*(point+points*whole(counter))) * 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	z ^= z >> 31
	return float64(z>>11)/(1<<52) - 1
}
