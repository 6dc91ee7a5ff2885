<?xml version="1.0" encoding="UTF-8"?>
<!-- What the crosswalks to search documents share. They build JSON's XML form,
     and leave the escaping to XSLT 3.0's xml-to-json. -->
<xsl:stylesheet version="3.0" expand-text="yes"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:f="urn:harvest:crosswalks"
    xmlns="http://www.w3.org/2005/xpath-functions">

  <xsl:include href="record.xsl"/>

  <xsl:output method="text" encoding="UTF-8" media-type="application/json"/>

  <!-- The other fields come from the context node's template in the mode "fields". -->
  <xsl:template name="search-document">
    <xsl:param name="id" as="xs:string?"/>
    <xsl:param name="dates" as="xs:string*"/>
    <xsl:variable name="object" as="element()">
      <map>
        <string key="id">{$id}</string>
        <xsl:apply-templates select="." mode="fields"/>
        <!-- The earliest year that starts a date. Dates as written would make an
             index map the field as a date, and then refuse "circa 1900". -->
        <xsl:for-each select="min($dates[matches(., '^[0-9]{4}')] ! xs:integer(substring(., 1, 4)))">
          <number key="year">{.}</number>
        </xsl:for-each>
      </map>
    </xsl:variable>
    <!-- xml-to-json escapes every slash, which makes addresses hard to read and to grep. -->
    <xsl:text>{xml-to-json($object) => replace('\\/', '/')}&#10;</xsl:text>
  </xsl:template>

  <!-- Even one value makes an array, so that a field never changes its type. -->
  <xsl:template name="field">
    <xsl:param name="name" as="xs:string"/>
    <xsl:param name="values" as="xs:string*"/>
    <xsl:if test="exists($values)">
      <array key="{$name}">
        <xsl:for-each select="$values">
          <string>{.}</string>
        </xsl:for-each>
      </array>
    </xsl:if>
  </xsl:template>
</xsl:stylesheet>
