package flow

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rankd/rankd/client/flow/terms"
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// The rules here catch recipes that are each sound, but would not do together what was meant.

// checkTerms refuses a term that would count twice, be cancelled or not suit the mesh.
func (b *blueprint) checkTerms() error {
	own := b.settings.ownRecipes()
	added, _ := b.settings.addedRecipes()
	for i, r := range added {
		repeats := func(earlier Recipe) bool {
			return earlier.Name == r.Name && reflect.DeepEqual(earlier.Tendency, r.Tendency) && reflect.DeepEqual(earlier.Stress, r.Stress)
		}
		if slices.Contains(terms.Names(), r.Name) && slices.ContainsFunc(slices.Concat(own, added[:i]), repeats) {
			return fmt.Errorf("the term %s would count twice: the flow, one of its keys or an earlier term gives it already", r.Name)
		}
		if force := r.Tendency["u"]; b.cancels(force) {
			return fmt.Errorf("the recipe %.64s has the uniform force %.200q along x, which the shift to the bulk velocity would cancel; "+
				"in a channel, the key pressure_gradient turns that shift off", r.Name, force)
		}
	}
	if slices.ContainsFunc(added, func(r Recipe) bool { return r.Name == "fringe" }) && !b.mesh[2].IsPeriodic() {
		return errors.New("the term fringe shifts the flow along z, which must be periodic")
	}
	if words := b.bodyWords(); slices.ContainsFunc(clockScalars(), func(name string) bool { return words[name] }) {
		return errors.New("body reads the time, but its mask is made once, at the start; to move a body, give body_distance and body_velocity instead")
	}
	return cmp.Or(b.checkWallModel(), b.checkOutputNames())
}

// bodyWords returns the names that the body's expression reads, also through definitions.
func (b *blueprint) bodyWords() map[string]bool {
	texts := Terms{"": b.settings.Body}
	needed, _ := inOrderOfUse(b.definitions, wordsOf(texts))
	for _, name := range needed {
		texts[name] = b.definitions[name]
	}
	return wordsOf(texts)
}

// checkBodyStays refuses a new value for a parameter from which the mask was made.
func (b *blueprint) checkBodyStays(next *blueprint) error {
	for _, name := range sortedNames(b.bodyWords()) {
		if b.parameters[name] != next.parameters[name] {
			return &InputError{Message: fmt.Sprintf("the mask of the body was made with %s = %v, and does not follow a change; write the field ibm instead", name, b.parameters[name])}
		}
	}
	return nil
}

// checkOutputNames refuses a field that another quantity would hide in the snapshots or the profiles.
func (b *blueprint) checkOutputNames() error {
	var written []string
	if snapshots := b.settings.Snapshots; snapshots.Every > 0 {
		written = slices.Concat(b.storedOutput(), sortedNames(snapshots.derivedHomes()), group{"time"})
	}
	columns, _ := b.profileOperations(b.settings.profileAxis())
	for _, names := range [][]string{written, columns} {
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				return fmt.Errorf("the snapshots or the statistics would have two quantities called %s; give the field another name", name)
			}
		}
	}
	return nil
}

// cancels reports whether the shift to a bulk velocity would undo a force along x.
func (p *physics) cancels(force string) bool {
	varying := slices.Concat(velocity(), p.fieldNames, sortedNames(p.definitions), pointwiseNames(), group{maskField, distanceField})
	holdsBulk := slices.ContainsFunc(p.beforeStage, func(a Action) bool { return uses(a.Set["u"], "u_bulk") })
	return holdsBulk && force != "" && !isZero(force) && !uses(force, varying...)
}

func (p *physics) checkWallModel() error {
	y := p.mesh[1]
	height, err := constant(p.definitions[terms.SampledHeight], Parameters{"hy": y.Spacing()})
	switch {
	case err != nil:
		return nil // there is none
	case y.Low != mesh.Dirichlet || y.IsStretched():
		return errors.New("the term wall_model needs a uniform y whose low end is 'dirichlet'")
	case !(p.parameters["z0"] > 0 && height > p.parameters["z0"] && height <= float64(y.Cells())*y.Spacing()):
		return fmt.Errorf("the term wall_model samples the wind at dsampling*hy = %v, which must lie inside the box and above z0 = %v, itself above 0", height, p.parameters["z0"])
	}
	return nil
}

// checkOnlyNumbersDiffer refuses to steer a parameter that a term has built into its formulas.
func (p *physics) checkOnlyNumbersDiffer(steered *physics, changed Parameters) error {
	if reflect.DeepEqual(p.operators, steered.operators) && reflect.DeepEqual(p.definitions, steered.definitions) {
		return nil
	}
	return &InputError{Message: fmt.Sprintf("a term has built %.200s into its line operators, so it cannot be steered; restore a checkpoint with the new value instead",
		strings.Join(sortedNames(changed), " or "))}
}

// idleParameters has a note for each of a valid case's parameters that nothing reads, as after a slip in a term's.
func (c *Case) idleParameters() (notes []string) {
	p, err := c.physics()
	if err != nil {
		return nil
	}
	texts := append(p.expressions(), p.monitors, p.start.Terms(), Terms{"body": c.Body, "shear": p.wallShear})
	for _, field := range p.fields {
		texts = append(texts, Terms{"initial": field.Initial, "diffusivity": field.Diffusivity})
	}
	read := merged(wordsOf(texts...), c.askedByTerms(c.Parameters))
	others := slices.DeleteFunc(sortedNames(p.parameters), func(name string) bool { _, given := c.Parameters[name]; return given })
	for _, name := range sortedNames(c.Parameters) {
		if !read[name] {
			notes = append(notes, "nothing reads the parameter "+name+expr.Hint(name, others))
		}
	}
	return notes
}

// askedByTerms returns the parameters that the library's terms in a case look up.
func (c *Case) askedByTerms(given Parameters) map[string]bool {
	all, named := map[string]bool{}, slices.Clone(c.namedTerms())
	for _, r := range c.Recipes {
		named = append(named, r.Term)
	}
	for _, term := range named {
		_, asked, _ := terms.Named(term, given, c.Shape)
		for _, name := range asked {
			all[name] = true
		}
	}
	return all
}
