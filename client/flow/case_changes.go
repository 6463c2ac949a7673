package flow

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/client/flow/internal/casefile"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// record returns a valid case as files hold it.
func (c *Case) record() (string, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(c.Message())
	return string(text), err
}

// changesFrom describes what a valid case does otherwise than a checkpoint's. It
// refuses a change that the stored fields cannot follow.
func (c *Case) changesFrom(stored *Case) (notes []string, err error) {
	respelled, err := decodeCase(c.Message())
	if err == nil {
		err = respelled.validate(true)
	}
	if err != nil {
		return nil, err
	}
	before := caseKeys(stored)
	for i, key := range caseKeys(respelled) {
		if reflect.DeepEqual(key.Field, before[i].Field) {
			continue
		}
		change := fmt.Sprintf("%s is %s, but was %s in the checkpoint", key.Name, key.Spelled(), before[i].Spelled())
		switch {
		case isOfMesh(key) && !slices.Contains(meshKeys(), key.Name):
			return nil, fmt.Errorf("the box and the flow must stay the same: %s", change)
		case key.Name == "body_file" && filepath.Base(c.Surface.File) == filepath.Base(stored.Surface.File): // in another folder
		case decidesFields(key):
			return nil, fmt.Errorf("%s, whose fields depend on it", change)
		case key.Name == "initstat":
			notes = append(notes, change+", so the statistics start afresh")
		case key.Name == "profile_start_iter" && c.windStart() >= 0:
			notes = append(notes, change+", so the mean wind starts afresh")
		case key.Group != checkpointGroup && key.Name != "n_iters" && !strings.HasPrefix(key.Name, "init"):
			notes = append(notes, change)
		}
	}
	if !proto.Equal(&pb.Case{Recipes: c.Message().GetRecipes()}, &pb.Case{Recipes: stored.Message().GetRecipes()}) {
		notes = append(notes, "the recipes differ from the checkpoint's")
	}
	return notes, nil
}

func isOfMesh(key casefile.Key) bool { return key.Group == domainGroup && key.Name != "nproc_dir" }

func decidesFields(key casefile.Key) bool {
	const names = "n_species ibm_on body ibm_centre ibm_radius body_distance body_file body_scale body_rotation body_position body_displacement body_turn"
	return slices.Contains(strings.Fields(names), key.Name)
}
