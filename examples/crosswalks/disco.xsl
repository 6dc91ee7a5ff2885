<?xml version="1.0" encoding="UTF-8"?>
<!-- What the crosswalks to RMap DiSCOs share. A DiSCO aggregates one resource, the
     work, and every other statement hangs from that, so the graph is connected. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:dcterms="http://purl.org/dc/terms/"
    xmlns:foaf="http://xmlns.com/foaf/0.1/"
    xmlns:ore="http://www.openarchives.org/ore/terms/"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:rmap="http://purl.org/ontology/rmap#"
    xmlns:f="urn:harvest:crosswalks"
    exclude-result-prefixes="xs f">

  <xsl:include href="record.xsl"/>
  <xsl:include href="iri.xsl"/>

  <xsl:output method="xml" encoding="UTF-8" indent="yes"/>

  <!-- The IRI of the agent that the DiSCO names as its creator, if any. -->
  <xsl:param name="creator" as="xs:string?"/>

  <!-- The statements about the work come from the context node's template in the mode "work". -->
  <xsl:template name="disco">
    <!-- The work's identifiers, the best first. -->
    <xsl:param name="identifiers" as="xs:string*"/>
    <xsl:param name="titles" as="element()*"/>
    <xsl:if test="empty($identifiers)">
      <xsl:message terminate="yes">the record has no DOI, web address or id for a DiSCO to aggregate</xsl:message>
    </xsl:if>
    <xsl:variable name="work" select="f:iri($identifiers[1])"/>
    <rdf:RDF>
      <rmap:DiSCO>
        <xsl:if test="$creator">
          <dcterms:creator rdf:resource="{f:iri($creator)}"/>
        </xsl:if>
        <xsl:for-each select="f:texts($titles)[1]">
          <dcterms:description><xsl:value-of select="."/></dcterms:description>
        </xsl:for-each>
        <ore:aggregates rdf:resource="{$work}"/>
      </rmap:DiSCO>
      <rdf:Description rdf:about="{$work}">
        <xsl:apply-templates select="." mode="work"/>
      </rdf:Description>
    </rdf:RDF>
  </xsl:template>

  <!-- One statement for each value. xml:lang is left behind: providers write
       tags such as en_US, which RDF forbids. -->
  <xsl:function name="f:literals" as="element()*">
    <xsl:param name="property" as="xs:string"/>
    <xsl:param name="values" as="item()*"/>
    <xsl:for-each select="f:texts($values)">
      <xsl:element name="{$property}"><xsl:value-of select="."/></xsl:element>
    </xsl:for-each>
  </xsl:function>

  <!-- One link for each address. RMap joins DiSCOs by these. -->
  <xsl:function name="f:links" as="element()*">
    <xsl:param name="property" as="xs:string"/>
    <xsl:param name="addresses" as="xs:string*"/>
    <xsl:for-each select="$addresses">
      <xsl:element name="{$property}">
        <xsl:attribute name="rdf:resource" select="f:iri(.)"/>
      </xsl:element>
    </xsl:for-each>
  </xsl:function>

  <!-- A person or an organisation, named by the first ORCID iD or web address
       among its identifiers, and otherwise a blank node. -->
  <xsl:function name="f:agent" as="element()?">
    <xsl:param name="property" as="xs:string"/>
    <xsl:param name="name" as="xs:string?"/>
    <xsl:param name="orcids" as="element()*"/>
    <xsl:param name="identifiers" as="element()*"/>
    <xsl:variable name="addresses" select="f:orcids($orcids), f:texts($identifiers)[f:is-web-address(.)]"/>
    <xsl:if test="$name or exists($addresses)">
      <xsl:element name="{$property}">
        <foaf:Agent>
          <xsl:for-each select="$addresses[1]">
            <xsl:attribute name="rdf:about" select="f:iri(.)"/>
          </xsl:for-each>
          <xsl:sequence select="f:literals('foaf:name', $name)"/>
        </foaf:Agent>
      </xsl:element>
    </xsl:if>
  </xsl:function>

  <!-- One spelling for each ORCID iD, with or without its address and hyphens. -->
  <xsl:function name="f:orcids" as="xs:string*">
    <xsl:param name="values" as="element()*"/>
    <xsl:for-each select="$values">
      <xsl:analyze-string select="upper-case(.)" regex="([0-9]{{4}})-?([0-9]{{4}})-?([0-9]{{4}})-?([0-9]{{3}}[0-9X])">
        <xsl:matching-substring>
          <xsl:sequence select="concat('https://orcid.org/', string-join(for $i in 1 to 4 return regex-group($i), '-'))"/>
        </xsl:matching-substring>
      </xsl:analyze-string>
    </xsl:for-each>
  </xsl:function>
</xsl:stylesheet>
