package flow

import (
	"fmt"
	"slices"

	"github.com/rankd/rankd/client"
)

// dragInStep is the rate times dt. It is finite inside too, because the compact divergence would otherwise hold still the fluid around.
// Its bound is where that effect and the slip cancel. It grows with the speed so that nothing seeps through,
// and is never slower than a step, so that a body that hardly moves still carries its inside with it.
func (p *physics) dragInStep() string {
	return spell("min((dt*nu)*{grip}, max(dt*(4*nu*{stiffness} + 12*speed), 1))", "{grip}", gripField, "{stiffness}", p.stiffness())
}

// bodyVelocityAt returns its components at a time, and the stages that define what they need.
func (p *physics) bodyVelocityAt(time string) (defining []client.Stage, own group) {
	at := Terms{timeScalar: time}
	texts := substituted(velocity().given(p.body.velocities()), at)
	return inTurn(substituted(p.definitions, at), wordsOf(texts)), group{texts["u"], texts["v"], texts["w"]}
}

// advance returns the stages that follow the tendencies: the update, the body and the faces.
func (b *blueprint) advance(stage int) []client.Stage {
	update := []client.Stage{b.scheme.updates[stage]}
	switch {
	case !b.body.isPresent:
		return slices.Concat(update, b.setFaces())
	case !b.body.hasSurface:
		return slices.Concat(update, b.setFaces(), []client.Stage{assignEach(client.Set, velocity(), "%s*"+maskField, velocity())})
	}
	if stage == 0 {
		update = append(b.keepInside(), update...)
	}
	if b.bodyMoves() {
		update = append(update, b.placeBody(reachedTimeScalar)...)
	}
	defining, own := b.bodyVelocityAt(reachedTimeScalar)
	return slices.Concat(
		[]client.Stage{b.foreseeProjection(stage)},
		update,
		defining,
		[]client.Stage{b.drag(stage, own)},
		b.setFaces(),
		[]client.Stage{b.coverOpenFaces(own), b.preventSlip(), assignEach(client.Set, unprojected(), "%s", velocity())})
}

// foreseeProjection leaves in the unprojected fields what a stage's projection will subtract if the pressure stays as it is.
func (b *blueprint) foreseeProjection(stage int) client.Stage {
	share := b.scheme.stageTimes[stage+1]
	growth := fmt.Sprintf("%v*dt*%s", share, perLastDtScalar)
	if stage > 0 {
		growth = fmt.Sprint(share / b.scheme.stageTimes[stage])
	}
	return assignEach(client.Set, unprojected(), growth+"*(%s - %s)", unprojected(), velocity())
}

// drag acts on the velocity that the projection is foreseen to leave. So a steady flow does not depend on the step.
func (b *blueprint) drag(stage int, own group) client.Stage {
	decay := fmt.Sprintf("(%v*%s)", b.scheme.stageTimes[stage+1], b.dragInStep())
	losses := formatEach("("+decay+"/(1 + "+decay+"))*(%s - %s - %s)", velocity(), unprojected(), own)
	drag := assignEach(client.Set, velocity(), "%s - %s", velocity(), losses)
	if stage == len(b.scheme.updates)-1 {
		drag = append(drag, b.keepMeans(draggedScalars(), losses)...)
	}
	return drag
}

// coverOpenFaces gives the body's velocity to its part of the faces that fluid crosses.
func (p *physics) coverOpenFaces(own group) client.Stage {
	if len(p.openFaces()) == 0 {
		return nil
	}
	return p.onFaces(velocity(), func(component string, f face) string {
		switch {
		case !p.isOpen(f) && component == f.normal():
			return component // a wall keeps its edges
		case !p.isOpen(f) || p.on(f).Values[component] == "":
			return ""
		}
		return spell("{f} + (1 - ibm)*({own} - {f})", "{f}", component, "{own}", own[slices.Index(velocity(), component)])
	})
}

// preventSlip adds to a face's tangential velocity what the projection is foreseen to subtract. That costs
// nothing here, and the slip would otherwise make the force depend on the step.
func (p *physics) preventSlip() client.Stage {
	return p.onFaces(velocity(), func(component string, f face) string {
		switch value := p.on(f).Values[component]; {
		case value == "":
			return ""
		case component == f.normal() || uses(value, component):
			return component
		}
		return component + " + " + unprojected()[slices.Index(velocity(), component)]
	})
}
