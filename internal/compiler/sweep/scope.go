// Package sweep turns a sweep's stages into passes for one rank's device: it
// checks them, fuses them, and works out what tiles and ranks tell each other.
// It is pure arithmetic, and every rank reaches the same verdict on a sweep.
package sweep

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// Variable is a real field or a part of a complex one, or a scalar if it spans no axis.
type Variable struct {
	Type  device.Type
	Spans [3]bool
}

func (v Variable) isScalar() bool { return v.Spans == [3]bool{} }

// Scope holds the names that a program's sweeps may use.
type Scope struct {
	// LeastHalved is the size of a block from which a pass across ranks gets a Step.Rest; 0 for never.
	LeastHalved int
	// Fixed has the values of the scalars that never change. Traits treat them as numbers, and kernels do not.
	Fixed map[string]float64

	mesh      *mesh.Grid
	variables []Variable
	names     map[string]int
	builtIn   map[string]lineOperator
	operators map[string]lineOperator // those, and the program's own
	profiles  map[string]int          // the variables of a stretched axis
	excuses   map[string]string       // why a name cannot be used in a sweep
	parts     map[int]bool            // the variables of complex fields
}

// NewScope returns a scope with the built-in names alone.
func NewScope(grid *mesh.Grid) *Scope {
	builtIn := builtInOperators(grid.Schemes)
	return &Scope{
		mesh: grid, names: map[string]int{}, excuses: map[string]string{}, parts: map[int]bool{},
		builtIn: builtIn, operators: maps.Clone(builtIn), profiles: map[string]int{},
	}
}

// AddVariable returns a new variable's number. They count from 0.
func (s *Scope) AddVariable(v Variable) int {
	s.variables = append(s.variables, v)
	return len(s.variables) - 1
}

// NameVariable gives a variable a name. It may have several.
func (s *Scope) NameVariable(name string, variable int) error {
	if err := s.checkNewName(name); err != nil {
		return err
	}
	s.names[name] = variable
	return nil
}

// NameParts names the two parts of a complex field.
func (s *Scope) NameParts(name string, re, im int) error {
	if err := s.Reserve(name, fmt.Sprintf("is complex; use %[1]s.re and %[1]s.im", name)); err != nil {
		return err
	}
	s.names[name+".re"], s.names[name+".im"] = re, im
	s.parts[re], s.parts[im] = true, true
	return nil
}

// Reserve takes a name that sweeps cannot use. The excuse completes a sentence about it.
func (s *Scope) Reserve(name, excuse string) error {
	if err := s.checkNewName(name); err != nil {
		return err
	}
	s.excuses[name] = excuse
	return nil
}

const (
	maxNameBytes = 64
	initials     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

func (s *Scope) checkNewName(name string) error {
	if name == "" || len(name) > maxNameBytes ||
		!strings.Contains(initials, name[:1]) || strings.Trim(name, initials+"0123456789") != "" {
		return fmt.Errorf("%.80q is not a name: use up to %d ASCII letters, digits and underscores, and no digit first", name, maxNameBytes)
	}
	_, isVariable := s.names[name]
	_, isOperator := s.operators[name]
	_, isFunction := expr.FunctionNamed(name)
	_, isGeometry := s.geometry(&expr.Graph{}, name)
	if isVariable || s.excuses[name] != "" || isOperator || isFunction || isGeometry {
		return fmt.Errorf("the name %q is built in or already in use; choose another", name)
	}
	return nil
}

// geometry returns the node of a name that describes a uniform grid or a place on it.
func (s *Scope) geometry(g *expr.Graph, name string) (expr.ID, bool) {
	switch name {
	case "pi":
		return g.Const(math.Pi), true
	case vertexMetric:
		return g.Const(1), true
	}
	for axis := range 3 {
		letter, h := decomp.AxisName(axis), s.mesh.Spacing(axis)
		index := expr.Node{Op: expr.Index, Ref: axis}
		switch name {
		case "ijk"[axis : axis+1]:
			return g.Add(index), true
		case letter:
			return g.Call(expr.Mul, g.Add(index), g.Const(h)), true
		case letter + "c":
			return g.Call(expr.Mul, g.Call(expr.Add, g.Add(index), g.Const(0.5)), g.Const(h)), true
		case "n" + letter:
			return g.Const(float64(s.mesh.Shape[axis])), true
		case "h" + letter:
			return g.Const(h), true
		case "L" + letter:
			return g.Const(s.mesh.Extent[axis]), true
		}
	}
	return 0, false
}

func (s *Scope) variable(name string) (int, error) {
	if variable, ok := s.names[name]; ok {
		return variable, nil
	}
	if field, _, _ := strings.Cut(name, "."); s.excuses[field] != "" {
		return 0, fmt.Errorf("%q %s", field, s.excuses[field])
	}
	return 0, fmt.Errorf("%.64q is not a field or scalar of the program, which has: %s", name, listNames(s.names))
}

func listNames[V any](names map[string]V) string {
	const most = 20
	sorted := slices.Sorted(maps.Keys(names))
	if len(sorted) > most {
		sorted = append(sorted[:most], "...")
	}
	if len(sorted) == 0 {
		return "none"
	}
	return strings.Join(sorted, ", ")
}
