package cluster

// advice says what to do about a warning, by its summary. A warning whose lines each end in a remedy
// of their own has none here.
var advice = map[string]string{
	noteHelmUnreadable: "Objects and fields that only the release has stay in the cluster, and are not listed.",
	noteDeleteHooks:    "A destroy does not read the chart. Do the work of these hooks yourself when you destroy the profile.",
	noteHelmOnly:       "They stay in the cluster, and are not managed. Delete them if nothing needs them.",
	noteHelmRecord:     "After the apply, remove Helm's record with this command. Do not run helm uninstall, which deletes the objects.",
	noteEdited:         `Add each to the manifest, or list it in the annotation kubeapply/ignore-fields. To remove them, set manual_edits = "revert".`,
	noteForbidden: "The plan goes by their manifests, and so misses drift, an adoption, or a new value under the same key of a Secret.\n" +
		"An apply may still write those. To see them, plan with credentials that may get these objects.",
}
