package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/plaintext"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/profile"
	"github.com/kubeapply/terraform-provider-kubeapply/internal/tfshow"
)

func listProfiles(name string) error {
	file, err := tfshow.Read(name)
	if err != nil {
		return err
	}
	for _, address := range file.Addresses() {
		fmt.Println(plaintext.Line(address))
	}
	if file.Errored {
		return fmt.Errorf("%s: %w", name, tfshow.ErrFailedPlan)
	}
	return nil
}

// fromTerraform returns a profile's arguments, and takes the fields that no flag has set.
func (a *app) fromTerraform() (profile.Arguments, error) {
	file, err := tfshow.Read(a.terraformFile)
	if err != nil {
		return profile.Arguments{}, err
	}
	found, err := file.Profile(a.address)
	if err != nil {
		return profile.Arguments{}, fmt.Errorf("%s: %w", a.terraformFile, err)
	}
	a.terraform = found
	a.takeClusterFields(found)
	a.cluster.KubeConfigPath = found.ProviderArgument("config_path").Value
	a.namespace = cmp.Or(a.namespace, found.Namespace)
	if len(found.Missing) > 0 {
		a.status.Note("Warning: the file does not hold %s; give what the templates need with -f, -p or -j, and secrets with --sensitive-values", strings.Join(found.Missing, ", "))
	}

	theirs := profile.Arguments{Parameters: map[string]string{}}
	for i, text := range found.Values {
		theirs.Values = append(theirs.Values, profile.Text{Name: fmt.Sprintf("values[%d]", i), Value: text})
	}
	for name, value := range found.Parameters {
		if value != nil {
			theirs.Parameters[name] = *value
		}
	}
	for _, set := range found.Set {
		theirs.Set = append(theirs.Set, profile.Text{Name: set.Name, Value: cmp.Or(set.Value, set.Placeholder, profile.DefaultPlaceholder)})
	}
	if len(found.Chart) > 0 {
		return chartFromTerraform(found, theirs), nil
	}
	// As one text of values, they rank below every flag.
	merged, err := theirs.MergedParameters()
	if err != nil {
		return profile.Arguments{}, err
	}
	text, err := json.Marshal(merged)
	return profile.Arguments{
		Source: found.Source, Manifests: found.Manifests, Exclude: found.Exclude, TemplatePaths: found.TemplatePaths,
		Values: []profile.Text{{Name: a.terraformFile, Value: string(text)}}, Overlay: overlayFromTerraform(found),
	}, err
}

func (a *app) takeClusterFields(found *tfshow.Profile) {
	var missing, guessed []string
	for _, field := range a.clusterFields() {
		if a.command.Flags().Changed(field.flag) {
			continue
		}
		switch argument := found.ProviderArgument(field.argument); {
		case !argument.Found:
			missing = append(missing, fmt.Sprintf("%s (--%s)", field.argument, field.flag))
		case argument.Variable != "":
			guessed = append(guessed, field.argument+" = "+argument.Variable)
			fallthrough
		default:
			*field.value = argument.Value
		}
	}
	if len(guessed) > 0 {
		a.status.Note("Assuming %s; the file names the variables of an expression, but not what it does with them", strings.Join(guessed, ", "))
	}
	if len(missing) > 0 {
		a.status.Note("Warning: could not find the provider's %s; the flags' defaults stand in", strings.Join(missing, ", "))
	}
}
