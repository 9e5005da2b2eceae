package config

import "strings"

func parseDelivery(s setting) *Delivery {
	if !s.present() {
		return nil
	}
	section := s.section()
	marker := section.get("marker")
	quiet := section.get("quiet")
	listedIn := section.get("listed_in")
	group := section.get("group")
	d := &Delivery{Marker: marker.text(), Quiet: parseLongerThanZero(quiet), Group: group.patternWithGroup()}
	switch {
	case !marker.present() && !quiet.present() && !listedIn.present():
		s.failf("needs `marker`, `quiet` or `listed_in`, to say when a delivery is complete")
	case listedIn.present() && (marker.present() || quiet.present() || group.present()):
		listedIn.failf("takes the place of `marker`, `quiet` and `group`: a list says both what a delivery is and when it is complete")
	case listedIn.present():
		d.ListedIn = parseGlob(listedIn)
	case strings.ContainsAny(d.Marker, "/*?"):
		marker.expected("the plain name of a file, such as _SUCCESS")
	}
	return d
}
