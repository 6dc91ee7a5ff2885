<?xml version="1.0" encoding="UTF-8"?>
<resource xmlns="http://datacite.org/schema/kernel-4">
  <identifier identifierType="DOI">10.5072/tides[2024]</identifier>
  <creators>
    <creator>
      <creatorName nameType="Organizational">Example Marine Station</creatorName>
      <nameIdentifier nameIdentifierScheme="URL">https://example.org/marine station</nameIdentifier>
    </creator>
    <creator>
      <creatorName nameType="Organizational">Example Harbour Trust</creatorName>
      <nameIdentifier nameIdentifierScheme="ISNI">0000 0000 0000 0000</nameIdentifier>
    </creator>
  </creators>
  <titles>
    <title titleType="Subtitle">Three gauges</title>
    <title xml:lang="en_GB">Tide tables for a model estuary</title>
  </titles>
  <publisher>Example Data Archive</publisher>
  <publicationYear>2025</publicationYear>
  <resourceType resourceTypeGeneral="Dataset"/>
  <relatedIdentifiers>
    <relatedIdentifier relatedIdentifierType="DOI" relationType="IsPartOf">doi:10.5072/estuary</relatedIdentifier>
    <relatedIdentifier relatedIdentifierType="PMID" relationType="IsCitedBy">1</relatedIdentifier>
    <relatedIdentifier relatedIdentifierType="Handle" relationType="IsSupplementTo">20.500.0/a</relatedIdentifier>
    <relatedIdentifier relatedIdentifierType="ISSN" relationType="IsPartOf">0000-0000</relatedIdentifier>
    <relatedIdentifier relatedIdentifierType="URL" relationType="Cites"/>
  </relatedIdentifiers>
  <rightsList><rights rightsURI="https://example.org/licence"/></rightsList>
  <descriptions><description descriptionType="Abstract">Hourly levels.<br/>Gaps are marked.</description></descriptions>
</resource>
