package rmapstandin

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"

	"golang.org/x/net/html/charset"
)

const (
	rdfSpace   = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	aggregates = "http://www.openarchives.org/ore/terms/aggregates"
	creator    = "http://purl.org/dc/terms/creator"
)

// legalIRI is about what java.net.URI takes as an absolute URI.
var legalIRI = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:` + iriText + `+(#` + iriText + `*)?$`)

const iriText = `([^\x00-\x20\x7f<>"{}|\\^%#\x60]|%[0-9A-Fa-f]{2})`

func isIRI(text string) bool { return legalIRI.MatchString(text) }

// refusal is RMap's answer to a bad DiSCO.
type refusal struct {
	status int
	detail string
}

func serverError(detail string) *refusal { return &refusal{http.StatusInternalServerError, detail} }

// element is as much of RDF/XML as the checks need; it is not an RDF reader.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []*element `xml:",any"`
}

// checkRDFXML applies RMap's rules, except that the graph be connected.
func checkRDFXML(body []byte) *refusal {
	root, err := parseXML(body)
	if err != nil {
		return serverError("Unable to parse input RDF; RDFParseException: " + err.Error())
	}
	elements := root.appendAll(nil)
	for _, e := range elements {
		if iri, ok := e.iri(); ok && !isIRI(iri) {
			return serverError("RMapException: a statement contains an invalid URI: " + iri)
		}
	}
	index := slices.IndexFunc(elements, (*element).isDiSCO)
	if index < 0 {
		return &refusal{http.StatusBadRequest, "RMapDefectiveArgumentException: no statement has the type DiSCO"}
	}
	return checkProperties(propertiesOf(elements[index], elements))
}

func checkProperties(properties []*element) *refusal {
	aggregated := false
	for _, property := range properties {
		switch name := property.name(); {
		case name == aggregates && !property.pointsToIRI():
			return serverError("ClassCastException: an aggregated resource is not a IRI object")
		case name == creator && !property.pointsToIRI():
			return serverError("RMapException: the object of a creator statement should be a IRI")
		case name == aggregates:
			aggregated = true
		}
	}
	if !aggregated {
		return serverError("RMapException: No aggregated resource statements found")
	}
	return nil
}

// propertiesOf gathers a node's properties, which several elements may share out.
func propertiesOf(node *element, elements []*element) []*element {
	properties := slices.Clone(node.Children)
	for _, key := range []string{"about", "nodeID"} {
		subject, named := node.attribute(key)
		for _, other := range elements {
			if value, ok := other.attribute(key); named && ok && value == subject && other != node {
				properties = append(properties, other.Children...)
			}
		}
	}
	return properties
}

func parseXML(body []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = charset.NewReaderLabel
	var root element
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return &root, nil
		}
		if err != nil {
			return nil, err
		}
		text, _ := token.(xml.CharData)
		if _, isElement := token.(xml.StartElement); isElement || len(bytes.TrimSpace(text)) > 0 {
			return nil, errors.New("content follows the root element")
		}
	}
}

func (e *element) appendAll(elements []*element) []*element {
	elements = append(elements, e)
	for _, child := range e.Children {
		elements = child.appendAll(elements)
	}
	return elements
}

func (e *element) name() string { return e.XMLName.Space + e.XMLName.Local }

func (e *element) attribute(local string) (string, bool) {
	for _, attribute := range e.Attributes {
		if attribute.Name == (xml.Name{Space: rdfSpace, Local: local}) {
			return attribute.Value, true
		}
	}
	return "", false
}

func (e *element) iri() (string, bool) {
	if iri, ok := e.attribute("about"); ok {
		return iri, true
	}
	return e.attribute("resource")
}

func (e *element) isDiSCO() bool {
	const class = rmapSpace + "DiSCO"
	if value, _ := e.attribute("type"); e.name() == class || value == class {
		return true
	}
	return slices.ContainsFunc(e.Children, func(child *element) bool {
		iri, _ := child.iri()
		return child.name() == rdfSpace+"type" && iri == class
	})
}

// pointsToIRI reports whether a property's object is neither a literal nor blank.
func (e *element) pointsToIRI() bool {
	_, ok := e.attribute("resource")
	if !ok && len(e.Children) == 1 {
		_, ok = e.Children[0].attribute("about")
	}
	return ok
}
