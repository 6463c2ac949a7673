package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow/recipe"
	"github.com/rankd/rankd/client/flow/terms"
)

// Physics is data. Package recipe describes these types, and package terms is a library of recipes.
type (
	// Recipe is one piece of physics. Those of a case add up.
	Recipe = recipe.Recipe
	// Terms holds an expression for each name.
	Terms = recipe.Terms
	// Parameters are named numbers.
	Parameters = recipe.Parameters
	// Vector holds an expression for each of u, v and w.
	Vector = recipe.Vector
	// Field is a field of a recipe's own.
	Field = recipe.Field
	// Face holds the conditions on one face of the box.
	Face = recipe.Face
	// Action changes fields or parameters in place.
	Action = recipe.Action
)

// The values of flow_case_name.
const (
	taylorGreenFlow = "tgv"
	genericFlow     = "generic"
	channelFlow     = "channel"
	cylinderFlow    = "cylinder"
	layerFlow       = "abl"
)

// ownRecipes returns the physics that the case's flow and its switches stand for.
func (c *Case) ownRecipes() []Recipe {
	recipes := c.subgridModel()
	if c.SpatialFilter {
		recipes = append(recipes, terms.Filter(valueOr(c.FilterAlpha, terms.DefaultFilterAlpha)))
	}
	switch {
	case c.ReplaceFlow:
		return recipes
	case c.Flow == taylorGreenFlow:
		return append(recipes, Recipe{Start: Vector{"sin(x)*cos(y)*cos(z)", "-cos(x)*sin(y)*cos(z)", "0"}})
	case c.Flow == channelFlow:
		return append(recipes, c.channel()...)
	case c.Flow == cylinderFlow:
		return append(recipes, c.cylinder())
	case c.Flow == layerFlow:
		return append(recipes, c.boundaryLayer()...)
	}
	return append(recipes, Recipe{Start: Vector{"1", "0", "0"}})
}

// addedRecipes returns the terms that the case names and its Recipes, with those from the library looked up.
func (c *Case) addedRecipes() (recipes []Recipe, err error) {
	for _, name := range c.namedTerms() {
		recipes = append(recipes, Recipe{Term: name})
	}
	recipes = append(recipes, c.Recipes...)
	for i, r := range recipes {
		if r.Term == "" {
			recipes[i].Name = cmp.Or(r.Name, fmt.Sprint("number ", i+1-len(c.namedTerms())))
			continue
		}
		var asked []string
		if recipes[i], asked, err = terms.Named(r.Term, merged(r.Parameters, c.Parameters), c.Shape); err != nil {
			return nil, err
		}
		if err := checkTermOnly(r, asked); err != nil {
			return nil, err
		}
	}
	return recipes, nil
}

func (c *Case) namedTerms() []string {
	return slices.DeleteFunc(slices.Clone(c.Terms[:]), func(name string) bool { return name == "" })
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// maxSeed keeps the number of every stream of noise exact in float32.
const maxSeed = 1_000_000

// noise returns each component's noise of a seed at a counter, times its amplitude.
func noise(seed int, amplitudes [3]float64, counter string) group {
	terms := group{"0", "0", "0"}
	for component, amplitude := range amplitudes {
		stream := fmt.Sprint(noiseStream(seed, component))
		if seed == seedInScalars {
			stream = streamScalars()[component]
		}
		if amplitude != 0 {
			terms[component] = fmt.Sprintf("%v*noise(%s, %s)", amplitude, stream, counter)
		}
	}
	return terms
}

// body returns the expression that is true inside the immersed body.
func (c *Case) body() string {
	if c.Flow == cylinderFlow {
		return cmp.Or(c.Body, c.cylinderBody())
	}
	return cmp.Or(c.Body, "0")
}

// Notes tells a user what rankd has chosen where a valid case is silent.
func (c *Case) Notes() (notes []string) {
	switch centre, radius := c.cylinderGeometry(); {
	case !c.ImmersedBoundary || c.Body != "" || c.Surface.isGiven():
	case c.Flow != cylinderFlow:
		notes = append(notes, "ibm_on is set, but the case names no body: there is none, unless you upload the mask")
	case c.Cylinder.Centre == [2]float64{} || c.Cylinder.Radius == 0:
		notes = append(notes, fmt.Sprintf("the case does not describe the whole body: using a cylinder of radius %v at (%v, %v); ibm_radius and ibm_centre change it",
			radius, centre[0], centre[1]))
	}
	if c.Surface.File != "" && c.Surface.Velocity != (Vector{}) && !c.Surface.travels() {
		notes = append(notes, "body_velocity slides the surface of body_file, but its shape stays in place; body_displacement and body_turn move it")
	}
	return slices.Concat(notes, c.idleNotes(), c.idleParameters())
}

func noiseStream(seed, component int) int {
	if seed == 0 {
		return component
	}
	return (3*seed + component) << 29
}

// seedInScalars stands for the seed of an ensemble's member, whose streams are the streamScalars.
const seedInScalars = -1

func streamScalars() group { return formatEach("noise_stream_%s", velocity()) }

// seedScalars returns those of a member, and otherwise none.
func (b *blueprint) seedScalars() client.Scalars {
	seed, scalars := b.settings.Seed, client.Scalars{}
	if b.settings.Flow == layerFlow {
		seed = b.settings.layerSettings().Seed
	}
	for component, name := range streamScalars() {
		if b.isMember {
			scalars[name] = float64(noiseStream(seed, component))
		}
	}
	return scalars
}
