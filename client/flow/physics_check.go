package flow

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// maxRecipeNames keeps the step within the limits of a program.
const maxRecipeNames = 500

// checkTermOnly refuses what a recipe that names a term would otherwise lose.
func checkTermOnly(r Recipe, asked []string) error {
	if !proto.Equal(r.Message(), Recipe{Term: r.Term, Name: r.Name, Parameters: r.Parameters}.Message()) {
		return fmt.Errorf("the recipe that names the term %s may have only parameters besides; put the rest in a recipe of its own", r.Term)
	}
	for _, name := range sortedNames(r.Parameters) {
		if !slices.Contains(asked, name) {
			return fmt.Errorf("the term %s has no parameter %.64q%s", r.Term, name, advice(name, asked))
		}
	}
	return nil
}

// checkNames makes sure that each name is one, means one thing, and stands for a finite number.
func (b *blueprint) checkNames() error {
	own := slices.Concat(b.fieldNames, sortedNames(b.parameters), sortedNames(b.definitions), sortedNames(b.operators))
	if count := len(own) + len(b.monitors); count > maxRecipeNames {
		return fmt.Errorf("the case has %d fields, parameters, definitions, operators and monitors; the limit is %d", count, maxRecipeNames)
	}
	identifier, uses := regexp.MustCompile(`^[A-Za-z_]\w{0,31}$`), map[string]int{}
	for _, name := range slices.Concat(b.allFields(), b.locals(), sortedNames(b.parameters), sortedNames(b.operators), sortedNames(b.solverScalars()),
		group{isSamplingScalar, samplesScalar, spanScalar, hadDivergedScalar, isMonitoringScalar}, rowScalars(),
		sortedNames(solverOperators()), gridNames(), expr.FunctionNames(), (&Case{}).vocabulary(&physics{}).operators, group{"p"}) {
		uses[name]++
	}
	for _, term := range b.budgetTerms() {
		uses[term.column]++
	}
	for _, name := range slices.Concat(own, sortedNames(b.monitors)) {
		if !identifier.MatchString(name) {
			return fmt.Errorf("%.64q is not a name: use up to 32 ASCII letters, digits and underscores, and no digit first", name)
		}
	}
	for _, name := range own {
		if uses[name] > 1 {
			return fmt.Errorf("the name %s is used twice, or is one of the solver's; choose another", name)
		}
		if value := b.parameters[name]; isNotFinite(value) {
			return fmt.Errorf("the parameter %s = %v must be finite", name, value)
		}
	}
	column := regexp.MustCompile(`^(time|step|enstrophy|div_u_max|div_u_mean|kinetic_energy|[uvw]\d+)$`)
	if i := slices.IndexFunc(sortedNames(b.monitors), column.MatchString); i >= 0 {
		return fmt.Errorf("the monitor %s has the name of one of the solver's columns; choose another", sortedNames(b.monitors)[i])
	}
	return nil
}

// checkRecipe finds the mistakes in one of the case's recipes.
func (b *blueprint) checkRecipe(r Recipe, words vocabulary) error {
	var first error
	check := func(part string, terms Terms, targets []string, words vocabulary) {
		for _, name := range sortedNames(terms) {
			if first != nil {
				return
			}
			err := words.check(terms[name])
			if terms[name] == "" {
				err = errors.New("is empty")
			}
			if targets != nil && !slices.Contains(targets, name) {
				err = errors.New("has no such target" + advice(name, targets))
			}
			if err != nil {
				first = fmt.Errorf("the recipe %.64s: %s %.64s %w", r.Name, part, name, err)
			}
		}
	}
	fields := slices.Concat(velocity(), b.fieldNames)
	check("the start of", r.Start.Terms(), nil, words)
	check("the definition of", r.Definitions, nil, words)
	check("the tendency of", r.Tendency, fields, words)
	check("the stress", r.Stress, stressComponents(), words.with(stressComponents()...))
	check("the", group{"wall shear"}.given([]string{r.WallShear}), nil, words)
	check("the monitor", r.Monitors, nil, words)
	for _, name := range sortedNames(r.Fields) {
		check("the initial value of", group{name}.given([]string{r.Fields[name].Initial}), nil, words)
	}
	valued, scalars := slices.Concat(velocity(), b.valuedFields()), append(group{}, b.scalarFields()...)
	for _, conditions := range r.Faces {
		check("on "+faceOf(conditions).name()+", the value of", conditions.Values, valued, words)
		for _, component := range velocity() {
			if _, hasFlux := conditions.Fluxes[component]; hasFlux {
				return fmt.Errorf("the recipe %.64s: on %s, %s cannot have a flux; give the velocity a value there, or a stress",
					r.Name, faceOf(conditions).name(), component)
			}
		}
		check("on "+faceOf(conditions).name()+", the flux of", conditions.Fluxes, scalars, words)
	}
	for _, action := range slices.Concat(r.BeforeStep, r.BeforeStage) {
		check("the action on", action.Set, slices.Concat(fields, sortedNames(b.parameters)), words)
	}
	return first
}

// checkField makes sure that a field's equation has one answer.
func (b *blueprint) checkField(name string, differentiated [3]bool) error {
	field := b.fields[name]
	if len(field.Axes) > 0 && (field.Carried || field.Diffusivity != "") {
		return errors.New("is a plane or profile, so it is neither carried nor diffused; give it a tendency instead")
	}
	if field.Diffusivity != "" {
		switch value, err := constant(field.Diffusivity, b.settings.constants(b.physics)); {
		case err != nil:
			return fmt.Errorf("has the diffusivity %.200q, which may use only nu and the parameters: %w", field.Diffusivity, err)
		case !(value >= 0) || math.IsInf(value, 0):
			return fmt.Errorf("has the diffusivity %v, which must be finite, and 0 or more", value)
		}
	}
	for _, f := range b.walls() {
		_, hasValue := b.on(f).Values[name]
		_, hasFlux := b.on(f).Fluxes[name]
		switch wall := b.kindOf(f) == mesh.Dirichlet; {
		case hasFlux && (field.Diffusivity == "" || b.isOdd(name, f.axis)):
			return fmt.Errorf("has a flux on %s, so it needs a diffusivity, and cannot be odd there", f.name())
		case wall && !hasValue && b.isOdd(name, f.axis):
			return fmt.Errorf("is odd along %s, so it needs a value on the Dirichlet face %s", f.letter(), f.name())
		case !hasValue && field.Diffusivity == "" && differentiated[f.axis] && (wall || !b.hasMirrors(name, f.axis)):
			return fmt.Errorf("has a derivative across %s in its tendency, but no boundary condition there; give it a value on that face, "+
				"or a diffusivity, with which the default is no flux", f.name())
		}
	}
	return nil
}

// differentiated says, for each field and axis, whether its tendency has a derivative along
// that axis, and depends on one of the fields that only their tendencies move.
func (p *physics) differentiated() map[string][3]bool {
	undiffused := slices.DeleteFunc(p.scalarFields(), func(name string) bool { return p.fields[name].Diffusivity != "" })
	if len(undiffused) == 0 {
		return nil
	}
	words := map[string]map[string]bool{}
	for _, name := range p.fieldNames {
		var own []Terms
		for _, terms := range p.tendencies {
			if terms[name] != "" {
				own = append(own, Terms{"": terms[name]})
			}
		}
		words[name] = wordsOf(own...)
	}
	result, moved := map[string][3]bool{}, p.withReaders(undiffused)
	for axis := range p.mesh {
		operators := spell("laplacian dd{a} d2d{a}2 d1_{a} d2_{a} d1_odd_{a} d2_odd_{a} dvp_{a} dpv_{a}", "{a}", face{axis: axis}.letter())
		derivatives := p.withReaders(strings.Fields(operators))
		for name, used := range words {
			along := result[name]
			along[axis] = anyIn(derivatives, used) && anyIn(moved, used)
			result[name] = along
		}
	}
	return result
}

// withReaders adds to some names the definitions that read one of them, also through others.
func (p *physics) withReaders(names []string) []string {
	all := map[string]bool{}
	for name := range p.definitions {
		all[name] = true
	}
	order, _ := inOrderOfUse(p.definitions, all)
	names = slices.Clone(names)
	for _, name := range order {
		if uses(p.definitions[name], names...) {
			names = append(names, name)
		}
	}
	return names
}

func anyIn(names []string, words map[string]bool) bool {
	return slices.ContainsFunc(names, func(name string) bool { return words[name] })
}

// checkPhysics checks the sum of the recipes, and reports each mistake at the key that it comes from.
func (cs *caseSettings) checkPhysics(c *Case) {
	b, err := newBlueprint(c, client.Float64)
	if err == nil {
		err = b.checkNames()
	}
	if err != nil {
		cs.Reportf(cs.LineOf("terms", "parameters", "monitors"), "%v", err)
		return
	}
	words := c.vocabulary(b.physics)
	cs.checkExpressions(c, words)
	cs.checkFilm(c, words)
	added, _ := c.addedRecipes()
	for _, r := range added {
		if err := b.checkRecipe(r, words); err != nil {
			cs.Reportf(cs.LineOf("terms"), "%v", err)
		}
	}
	if !cs.OK() {
		return
	}
	differentiated := b.differentiated()
	for _, name := range b.fieldNames {
		if err := b.checkField(name, differentiated[name]); err != nil {
			cs.Reportf(0, "the field %s %v", name, err)
		}
	}
	starting := merged(b.definitions, b.initialValues())
	if _, err := inOrderOfUse(starting, wordsOf(starting)); err != nil {
		cs.Reportf(cs.LineOf("initial_velocity", "initial_species", "body"), "%v", err)
	}
	if err := b.checkBodyFormulas(); err != nil {
		cs.Reportf(cs.LineOf("body_distance", "body_displacement", "body_turn", "body_velocity", "forcing"), "%v", err)
	}
	if !cs.isStored {
		cs.checkDrive(&b)
	}
	if err := b.checkTerms(); err != nil {
		cs.Reportf(cs.LineOf("terms"), "%v", err)
	}
}

// checkDrive refuses a force that would have no effect.
func (cs *caseSettings) checkDrive(b *blueprint) {
	if force := b.settings.Forcing[0]; b.cancels(force) {
		cs.ReportAt(customGroup, "forcing", "has the uniform force %.200q along x, which the shift to the bulk velocity would cancel; "+
			"set pressure_gradient to drive the flow by a force, or u_bulk to change its rate", force)
	}
}
