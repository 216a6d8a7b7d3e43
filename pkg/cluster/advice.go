package cluster

// advice says what to do about a warning, by its summary. A warning whose lines each end in a remedy
// of their own has none here.
var advice = map[string]string{
	noteServer:    "The server accepts these objects for now. Change their manifests as it suggests.",
	noteUnchecked: "There is nothing to do, unless this apply does not bring what they need. A mistake in them shows only at apply.",
	noteAdopted: "Stop any other tool from deploying them. To keep them when they leave the profile, use the orphan policy.\n" +
		"To change only some fields of an object that is not this profile's, annotate its manifest with kubeapply/mode: patch.\n" +
		"If the name is the same only by accident, rename the object in the manifest.",
	noteTaken: "If you have renamed the profile, add a moved block and plan again, or the old one's destroy may delete them.\n" +
		"Otherwise, that profile shares them only once it has been applied again, and deletes them if it is destroyed or replaced\n" +
		"before this one is applied. So apply this profile first, and then that one if it still declares them.",
	noteNotGivenBack: "Apply again, or remove their annotation kubeapply/profile.",
	noteUnreadable:   "Repair the webhook, and plan again.",
	noteKept:         "This profile no longer manages them. Delete with kubectl those that no other profile has and nothing needs.",
	noteLeftToOther:  "There is nothing to do: it is now up to that profile to keep or delete them.",
	noteReleased:     "If nothing else manages them, delete them with kubectl once they are no longer needed.",
	noteNotServed:    "Check their apiVersion and kind. If those are right, there is nothing to do.",
	noteSpared:       "Deal with the reason and apply again, or remove their manifests from the profile.",
	noteHelmUnreadable: "Objects and fields that only the release has stay in the cluster, and are not listed.\n" +
		"Compare the profile with `helm get manifest` before you remove the record.",
	noteDeleteHooks: "A destroy does not read the chart. Do the work of these hooks yourself when you destroy the profile.",
	noteHelmOnly:    "They stay in the cluster, and are not managed. Delete them if nothing needs them.",
	noteHelmRecord:  "After the apply, remove Helm's record with this command. Do not run helm uninstall, which deletes the objects.",
	noteEdited:      `Add each to the manifest, or list it in the annotation kubeapply/ignore-fields. To remove them, set manual_edits = "revert".`,
	noteForbidden: "The plan goes by their manifests, and so misses drift, an adoption, or a new value under the same key of a Secret.\n" +
		"An apply may still write those. To see them, plan with credentials that may get these objects.",
	noteDrift: "An ordinary plan shows the fields, and its apply puts them back.",
	noteStale: "If Terraform now reports an inconsistent final plan, this is why, and nothing of this profile was written: plan again.\n" +
		"If an autoscaler or another controller writes the field, drop it from the manifest, or list it in the annotation kubeapply/ignore-fields.",
	noteNotReady: "If the last apply timed out on them, repair them first: this apply waits again, even if the diff is empty.",
}
