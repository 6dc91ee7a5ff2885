<?xml version="1.0" encoding="UTF-8"?>
<!-- Dublin Core to one JSON object for a search index: "id", "year", and an array
     of strings for each other element that the record has. -->
<xsl:stylesheet version="2.0"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"
    xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:f="urn:harvest:crosswalks">

  <xsl:include href="json.xsl"/>

  <xsl:variable name="format" select="'oai_dc record'"/>
  <xsl:variable name="metadata" select="$payload[self::oai_dc:dc]"/>

  <xsl:template match="oai_dc:dc">
    <xsl:call-template name="search-document">
      <xsl:with-param name="id" select="$record-id"/>
      <xsl:with-param name="dates" select="f:texts(dc:date)"/>
    </xsl:call-template>
  </xsl:template>

  <xsl:template match="oai_dc:dc" mode="fields">
    <xsl:for-each-group select="dc:*" group-by="local-name()">
      <!-- dc:year and dc:id are no Dublin Core, and would repeat a key. -->
      <xsl:if test="not(current-grouping-key() = ('date', 'year', 'id'))">
        <xsl:call-template name="field">
          <xsl:with-param name="name" select="current-grouping-key()"/>
          <xsl:with-param name="values" select="f:texts(current-group())"/>
        </xsl:call-template>
      </xsl:if>
    </xsl:for-each-group>
  </xsl:template>
</xsl:stylesheet>
