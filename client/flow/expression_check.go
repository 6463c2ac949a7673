package flow

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rankd/rankd/internal/compiler/expr"
)

// maxTerms leaves room in a sweep for the solver's own terms.
const maxTerms = 1500

func gridNames() []string {
	return strings.Fields("x y z pi Lx Ly Lz i j k nx ny nz hx hy hz xc yc zc gy")
}

// pointwiseNames lists the built-in words whose value differs from point to point.
func pointwiseNames() []string { return strings.Fields("x y z i j k xc yc zc gy noise") }

// vocabulary is what a case's expressions may use, besides the pointwise functions.
type vocabulary struct {
	// values holds the names that may be read, as NaN if they are not constant.
	values    map[string]float64
	operators []string
}

func (c *Case) vocabulary(p *physics) vocabulary {
	v := vocabulary{values: map[string]float64{}, operators: strings.Fields("ddx ddy ddz d2dx2 d2dy2 d2dz2 laplacian mean")}
	names := slices.Concat(velocity(), p.fieldNames, sortedNames(p.definitions), sortedNames(p.parameters), gridNames(),
		group{timeScalar, tauScalar, stepNumberScalar, stageNumberScalar, dtScalar, viscosityScalar})
	for _, name := range slices.Concat(names, p.bodyFields(), p.readableForces()) {
		v.values[name] = math.NaN()
	}
	for _, name := range append(strings.Fields("d1 d1_odd d2 d2_odd dvp dpv ivp ipv"), sortedNames(p.operators)...) {
		v.operators = append(v.operators, name+"_x", name+"_y", name+"_z")
	}
	return v
}

// with returns a vocabulary that knows more names.
func (v vocabulary) with(names ...string) vocabulary {
	v.values = merged(v.values)
	for _, name := range names {
		v.values[name] = math.NaN()
	}
	return v
}

// constants returns the names that a diffusivity may use.
func (c *Case) constants(p *physics) Parameters {
	return merged(p.parameters, Parameters{viscosityScalar: 1 / c.Re})
}

// check finds the mistakes in some expressions that need no daemon to tell. Its error
// reads on from the name of their key.
func (v vocabulary) check(texts ...string) error {
	scope := &checkingScope{vocabulary: v}
	for _, text := range texts {
		if text == "" {
			continue
		}
		if _, err := scope.graph.Parse(text, scope); err != nil {
			return fmt.Errorf("has %.200q: %w", text, err)
		}
	}
	if terms := len(scope.graph.Nodes); terms > maxTerms {
		return fmt.Errorf("has %d distinct terms; the limit is %d", terms, maxTerms)
	}
	return nil
}

// constant returns the value of an expression of numbers and known names.
func constant(text string, known Parameters) (float64, error) {
	scope := &checkingScope{vocabulary: vocabulary{values: merged(known, Parameters{"pi": math.Pi})}}
	id, err := scope.graph.Parse(text, scope)
	if err != nil {
		return 0, err
	}
	if node := scope.graph.Nodes[id]; node.Op == expr.Const {
		return node.Value, nil
	}
	return 0, fmt.Errorf("%.64q is not a constant", text)
}

func isZero(text string) bool {
	value, err := constant(text, nil)
	return err == nil && value == 0
}

// checkingScope admits a vocabulary, with no offsets.
type checkingScope struct {
	vocabulary
	graph expr.Graph
	read  []string
}

func (s *checkingScope) Value(name string, offset [3]int) (expr.ID, error) {
	value, known := s.values[name]
	switch {
	case !known:
		return 0, fmt.Errorf("%.64q is not known here%s", name, advice(name, sortedNames(s.values)))
	case offset != [3]int{}:
		return 0, fmt.Errorf("%s has an offset, which a case cannot use; take a derivative instead", name)
	case !math.IsNaN(value):
		return s.graph.Const(value), nil
	case !slices.Contains(s.read, name):
		s.read = append(s.read, name)
	}
	return s.graph.Add(expr.Node{Op: expr.Load, Ref: slices.Index(s.read, name)}), nil
}

func (s *checkingScope) Apply(name string, operand expr.ID) (expr.ID, error) {
	ref := slices.Index(s.operators, name)
	if ref < 0 {
		return 0, fmt.Errorf("%.64q is not a function or an operator%s", name, advice(name, slices.Concat(s.operators, expr.FunctionNames())))
	}
	return s.graph.Add(expr.Node{Op: expr.Apply, Args: [3]expr.ID{operand}, Ref: ref}), nil
}

func (s *checkingScope) ApplyOver(name string, operand expr.ID, axes string) (expr.ID, error) {
	if name != "mean" || strings.Trim(axes, "xyz") != "" {
		return 0, fmt.Errorf(`%.64q takes no axes %.64q; write one as in mean(f, "xz")`, name, axes)
	}
	return s.Apply(name, operand)
}

// advice ends a message about an unknown name.
func advice(name string, known []string) string {
	if hint := expr.Hint(name, known); hint != "" {
		return hint
	}
	if len(known) == 0 {
		return "; the case has none"
	}
	const mostListed = 60
	return "; the names are " + strings.Join(known[:min(len(known), mostListed)], ", ")
}
