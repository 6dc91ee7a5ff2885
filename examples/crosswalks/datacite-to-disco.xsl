<?xml version="1.0" encoding="UTF-8"?>
<!-- DataCite to an RMap DiSCO in RDF/XML. Elements are matched in any namespace,
     because each version of the schema has its own and some providers give none. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:f="urn:harvest:crosswalks">

  <xsl:include href="disco.xsl"/>

  <xsl:variable name="format" select="'DataCite resource'"/>
  <xsl:variable name="metadata" select="$payload[self::*:resource] | $payload[self::*:oai_datacite]//*:resource"/>

  <!-- Any other kind of relation becomes dcterms:relation. -->
  <xsl:variable name="relations" as="element()+">
    <relation type="IsPartOf" property="dcterms:isPartOf"/>
    <relation type="IsPublishedIn" property="dcterms:isPartOf"/>
    <relation type="HasPart" property="dcterms:hasPart"/>
    <relation type="Cites" property="dcterms:references"/>
    <relation type="References" property="dcterms:references"/>
    <relation type="IsCitedBy" property="dcterms:isReferencedBy"/>
    <relation type="IsReferencedBy" property="dcterms:isReferencedBy"/>
    <relation type="IsVersionOf" property="dcterms:isVersionOf"/>
    <relation type="HasVersion" property="dcterms:hasVersion"/>
    <relation type="Obsoletes" property="dcterms:replaces"/>
    <relation type="IsObsoletedBy" property="dcterms:isReplacedBy"/>
    <relation type="Requires" property="dcterms:requires"/>
    <relation type="IsRequiredBy" property="dcterms:isRequiredBy"/>
    <relation type="IsDerivedFrom" property="dcterms:source"/>
  </xsl:variable>

  <xsl:template match="*:resource">
    <xsl:call-template name="disco">
      <xsl:with-param name="identifiers" select="*:identifier/f:address(., @identifierType), $record-id"/>
      <xsl:with-param name="titles" select="*:titles/*:title[not(@titleType)], *:titles/*:title"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="*:resource" mode="work">
    <xsl:sequence select="
        f:literals('dcterms:title', *:titles/*:title[not(@titleType)]),
        f:literals('dcterms:alternative', *:titles/*:title[@titleType]),
        f:literals('dcterms:identifier', *:identifier | *:alternateIdentifiers/*),
        f:literals('dc:publisher', *:publisher),
        f:literals('dcterms:issued', *:publicationYear),
        f:literals('dc:type', *:resourceType/@resourceTypeGeneral),
        f:literals('dc:subject', *:subjects/*:subject),
        f:literals('dc:language', *:language),
        f:literals('dc:format', *:formats/*:format),
        f:literals('dc:coverage', *:geoLocations/*/*:geoLocationPlace),
        f:literals('dc:rights', *:rightsList/*:rights),
        f:links('dcterms:rights', f:texts(*:rightsList/*/@rightsURI)[f:is-web-address(.)])"/>
    <xsl:apply-templates select="*:descriptions/*:description, *:creators/*:creator, *:contributors/*:contributor,
        *:relatedIdentifiers/*:relatedIdentifier"/>
  </xsl:template>

  <!-- A description may hold br elements, which must not run two words together. -->
  <xsl:template match="*:description">
    <xsl:sequence select="f:literals('dcterms:description',
        string-join(for $n in * | text() return if ($n/self::*:br) then ' ' else string($n), ''))"/>
  </xsl:template>

  <xsl:template match="*:creator | *:contributor">
    <xsl:sequence select="f:agent(concat('dcterms:', local-name()), f:texts(*:creatorName | *:contributorName)[1],
        *:nameIdentifier[upper-case(@nameIdentifierScheme) = 'ORCID'], *:nameIdentifier)"/>
  </xsl:template>

  <xsl:template match="*:relatedIdentifier">
    <xsl:variable name="property" select="($relations[@type = current()/@relationType]/@property, 'dcterms:relation')[1]"/>
    <xsl:variable name="address" select="f:address(., @relatedIdentifierType)"/>
    <xsl:sequence select="if ($address) then f:links($property, $address) else f:literals('dc:relation', .)"/>
  </xsl:template>

  <!-- The address of an identifier, if its type has one. -->
  <xsl:function name="f:address" as="xs:string?">
    <xsl:param name="identifier" as="element()"/>
    <xsl:param name="type" as="xs:string?"/>
    <xsl:variable name="scheme" select="lower-case($type)"/>
    <xsl:for-each select="f:texts($identifier)">
      <xsl:sequence select="
          if ($scheme = 'doi' and f:doi(.)) then f:doi(.)
          else if (f:is-web-address(.) or starts-with(., 'urn:')) then .
          else if ($scheme = 'handle') then concat('https://hdl.handle.net/', replace(., '^hdl:', ''))
          else if ($scheme = 'arxiv') then concat('https://arxiv.org/abs/', replace(., '^arxiv:', '', 'i'))
          else if ($scheme = 'pmid') then f:pubmed(.)
          else ()"/>
    </xsl:for-each>
  </xsl:function>
</xsl:stylesheet>
