package cluster

// advice says what to do about a warning, by its summary. A warning whose lines each end in a remedy
// of their own has none here.
var advice = map[string]string{
	noteEdited: `Add each to the manifest, or list it in the annotation kubeapply/ignore-fields. To remove them, set manual_edits = "revert".`,
}
