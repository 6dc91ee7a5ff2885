<?xml version="1.0" encoding="UTF-8"?>
<!-- Dublin Core to an RMap DiSCO in RDF/XML. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:f="urn:harvest:crosswalks">

  <xsl:include href="disco.xsl"/>

  <xsl:variable name="format" select="'oai_dc record'"/>
  <xsl:variable name="metadata" select="$payload[self::oai_dc:dc]"/>

  <!-- The work is named by a DOI, else a web address, else the id of the record itself. -->
  <xsl:template match="oai_dc:dc">
    <xsl:variable name="identifiers" select="f:texts(dc:identifier)"/>
    <xsl:call-template name="disco">
      <xsl:with-param name="identifiers"
          select="for $text in $identifiers return f:doi($text), $identifiers[f:is-web-address(.)], $record-id"/>
      <xsl:with-param name="titles" select="dc:title"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="oai_dc:dc" mode="work">
    <xsl:apply-templates select="dc:*[normalize-space()]"/>
  </xsl:template>

  <xsl:template match="dc:relation[f:is-web-address(normalize-space())]">
    <xsl:sequence select="f:links('dcterms:relation', normalize-space())"/>
  </xsl:template>

  <xsl:template match="dc:*">
    <xsl:element name="dc:{local-name()}">
      <xsl:value-of select="normalize-space()"/>
    </xsl:element>
  </xsl:template>
</xsl:stylesheet>
