<?xml version="1.0" encoding="UTF-8"?>
<!-- Dublin Core to an RMap DiSCO in RDF/XML. The DiSCO aggregates one resource,
     the work, and every other statement is about that, so the graph is connected. -->
<xsl:stylesheet version="1.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:dcterms="http://purl.org/dc/terms/"
    xmlns:ore="http://www.openarchives.org/ore/terms/"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:rmap="http://purl.org/ontology/rmap#"
    exclude-result-prefixes="oai_dc">

  <xsl:include href="oai-dc.xsl"/>
  <xsl:include href="iri.xsl"/>

  <xsl:output method="xml" encoding="UTF-8" indent="yes"/>

  <!-- The IRI of the agent that the DiSCO names as its creator, if any. -->
  <xsl:param name="creator"/>

  <xsl:template match="oai_dc:dc">
    <xsl:variable name="work">
      <xsl:call-template name="iri">
        <xsl:with-param name="text">
          <xsl:call-template name="best-identifier"/>
        </xsl:with-param>
      </xsl:call-template>
    </xsl:variable>
    <rdf:RDF>
      <rmap:DiSCO>
        <xsl:if test="$creator">
          <dcterms:creator rdf:resource="{$creator}"/>
        </xsl:if>
        <xsl:for-each select="dc:title[normalize-space()][1]">
          <dcterms:description>
            <xsl:value-of select="normalize-space()"/>
          </dcterms:description>
        </xsl:for-each>
        <ore:aggregates rdf:resource="{$work}"/>
      </rmap:DiSCO>
      <rdf:Description rdf:about="{$work}">
        <xsl:apply-templates select="dc:*[normalize-space()]"/>
      </rdf:Description>
    </rdf:RDF>
  </xsl:template>

  <!-- A DOI, else a web address, else the id of the record itself. -->
  <xsl:template name="best-identifier">
    <xsl:variable name="doi" select="dc:identifier[contains(., '/')]
        [starts-with(normalize-space(), '10.') or starts-with(translate(normalize-space(), 'DOI', 'doi'), 'doi:')
         or contains(., 'doi.org/10.')][contains(., '10.')]"/>
    <xsl:variable name="web" select="dc:identifier[starts-with(normalize-space(), 'http://')
        or starts-with(normalize-space(), 'https://')]"/>
    <xsl:choose>
      <xsl:when test="$doi">
        <xsl:variable name="name" select="substring-after(normalize-space($doi), '10.')"/>
        <xsl:value-of select="concat('https://doi.org/10.', substring-before(concat($name, '#'), '#'))"/>
        <!-- In a DOI, # is part of the name. -->
        <xsl:if test="contains($name, '#')">
          <xsl:call-template name="iri-escape">
            <xsl:with-param name="text" select="concat('#', substring-after($name, '#'))"/>
          </xsl:call-template>
        </xsl:if>
      </xsl:when>
      <xsl:when test="$web">
        <xsl:value-of select="normalize-space($web)"/>
      </xsl:when>
      <xsl:when test="$oai-id">
        <xsl:value-of select="$oai-id"/>
      </xsl:when>
      <xsl:when test="$rmap.harvest.record.id">
        <xsl:value-of select="$rmap.harvest.record.id"/>
      </xsl:when>
      <xsl:otherwise>
        <xsl:message terminate="yes">the record has no DOI, web address or id for a DiSCO to aggregate</xsl:message>
      </xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- A related web address becomes a link, by which RMap joins DiSCOs. -->
  <xsl:template match="dc:relation[starts-with(normalize-space(), 'http://') or starts-with(normalize-space(), 'https://')]">
    <dcterms:relation>
      <xsl:attribute name="rdf:resource">
        <xsl:call-template name="iri">
          <xsl:with-param name="text" select="normalize-space()"/>
        </xsl:call-template>
      </xsl:attribute>
    </dcterms:relation>
  </xsl:template>

  <!-- xml:lang is left behind: providers write tags such as en_US, which RDF forbids. -->
  <xsl:template match="dc:*">
    <xsl:element name="dc:{local-name()}">
      <xsl:value-of select="normalize-space()"/>
    </xsl:element>
  </xsl:template>
</xsl:stylesheet>
